; What in_c.c needs round it. It uses nothing of cc65's library.

.export __STARTUP__ : absolute = 1
.export _wait_frame
.import _main

.zeropage
frames: .res 1

.code
reset:  ldx #$FF
        txs
        inx
        txa
@clear: sta $00,x
        sta $0300,x
        inx
        bne @clear
@warm:  bit $2002
        bpl @warm
@ready: bit $2002
        bpl @ready
        lda #$80
        sta $2000
        jmp _main

_wait_frame:
        lda frames
@wait:  cmp frames
        beq @wait
        rts

nmi:    inc frames
        rti

.segment "HEADER"
        .byte "NES", $1A, 1, 1

.segment "VECTORS"
        .addr nmi, reset, nmi
