; An MMC1 game with three routines at $8000, its objects in cartridge RAM, a jump table that
; works by RTS, macros, packed bits and an array of structs.

OBJECTS = 8
SPEED = 3

.struct Shot
        xpos    .word
        age     .byte
.endstruct

.macro add_to target, amount
        clc
        lda target
        adc #amount
        sta target
.endmacro

.zeropage
Frames:         .res 1
Songs:          .res 1

.bss
ObjectFlags:    .res OBJECTS    ; TTTTTTTD: type and direction
ObjectXH:       .res OBJECTS
ObjectXL:       .res OBJECTS
Shots:          .res 2 * .sizeof(Shot)

.segment "BANK0"
.proc Walk
        add_to {ObjectXL,x}, SPEED
        bcc @done
        inc ObjectXH,x
@done:  rts
.endproc

.segment "BANK1"
.proc Music
        inc Songs
        rts
.endproc

.segment "BANK2"
.proc Credits
        inc Songs
        rts
.endproc

.code
.proc Reset
        sei
        ldx #$FF
        txs
        stx $8000
        inx
        txa
        jsr SetBank
@clear: sta $00,x
        sta $6000,x
        inx
        bne @clear
        lda #%11
        sta ObjectFlags+2
@warm:  bit $2002
        bpl @warm
@ready: bit $2002
        bpl @ready
        lda #$80
        sta $2000
.endproc

.proc Main
        lda #0
        jsr SetBank
        ldx #2
        jsr RunObject
        lda #1
        jsr SetBank
        jsr Music
        inc Shots+.sizeof(Shot)+Shot::age
        lda $4016
        lda Frames
@wait:  cmp Frames
        beq @wait
        jmp Main
.endproc

.proc RunObject
        lda Handlers+1
        pha
        lda Handlers
        pha
        rts
Handlers:
        .addr Walk - 1
.endproc

.proc SetBank
        .repeat 5
        sta $E000
        lsr a
        .endrepeat
        rts
.endproc

.proc Nmi
        inc Frames
        rti
.endproc

.segment "HEADER"
        .byte "NES", $1A, 4, 0, $10

.segment "VECTORS"
        .addr Nmi, Reset, Nmi
