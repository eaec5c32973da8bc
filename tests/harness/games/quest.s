; A game with the habits that make recordings fragile: a title, fades that read the pad, loads,
; an enemy that keeps to the frame counter, a seed taken from it, and music in the NMI.
; Right walks, into the next room at the edge. A newly pressed jumps.

.macro default name, value
.ifndef name
name = value
.endif
.endmacro

MAIN = 0                ; where the pad is read
IN_NMI = 1
TWICE = 2
NEVER = 3

default READS, MAIN
default BOOT, 2         ; frames
default FADE, 8
default LOAD, 3
default LAG_AT, 255     ; the x at which an update overruns
default SPARE, 0        ; bytes in front of the variables
default SPEED, 2
default JUMP, 6
default WALL, 120
default TILE, 0
default VOLUME, 10

RIGHT = %00000001
START = %00010000
BUTTON_A = %10000000

.zeropage
                .res SPARE
frames:         .res 1
pad:            .res 1
pressed:        .res 1
count:          .res 1
tune:           .res 1
room:           .res 1
seed:           .res 1
player_x:       .res 1
player_y:       .res 1
jumps:          .res 1
enemy_x:        .res 1

.code
.proc reset
        sei
        ldx #$FF
        txs
        inx
        stx $2000
@warm:  bit $2002
        bpl @warm
@clear: lda #0
        sta $00,x
        lda #$FF
        sta $0200,x
        inx
        bne @clear
@ready: bit $2002
        bpl @ready
        lda #$3F
        sta $2006
        lda #$11
        sta $2006
        lda #$30
        sta $2007
        lda #1
        sta $4015
        lda #$80
        sta $2000
        lda #BOOT
        jsr delay
.endproc

.proc title
        jsr wait
        jsr poll
done:   lda pressed
        and #START
.if ::READS <> ::NEVER
        bne next_room
        jmp title
.endif
.endproc

.proc next_room
        lda #FADE
        sta count
@fade:  jsr wait
        jsr poll
        dec count
        bne @fade
        lda #0
        sta $2001
        sta player_x
        inc room
        jsr busy
        lda #LOAD
        jsr delay
        lda frames
        sta seed
        lda #%00010100
        sta $2001
.endproc

.proc play
        jsr wait
        jsr poll
        lda player_x
        cmp #LAG_AT
        bne @quick
        jsr busy
@quick: jsr move_player
        jsr move_enemy
        jsr draw
done:   lda player_x
        cmp #WALL
        bcs next_room
        jmp play
.endproc

.proc move_player
.if ::READS <> ::NEVER
        lda pad
        and #RIGHT
        beq @still
.endif
        lda player_x
        clc
        adc #SPEED
        sta player_x
@still: lda player_y
        beq @ground
        dec player_y
@ground:
        lda pressed
        and #BUTTON_A
        beq @done
        lda #JUMP
        sta player_y
        inc jumps
@done:  rts
.endproc

.proc move_enemy
        lda frames
        and #3
        bne @done
        inc enemy_x
@done:  rts
.endproc

.proc draw
        lda #100
        sec
        sbc player_y
        sta $0200
        lda #TILE
        sta $0201
        lda #0
        sta $0202
        lda player_x
        sta $0203
        rts
.endproc

.proc poll
.if ::READS = ::TWICE
        jsr strobe
.endif
.if ::READS = ::MAIN .or ::READS = ::TWICE
        jsr read_pad
.endif
        rts
.endproc

.proc read_pad
        lda pad
        eor #$FF
        sta pressed
        jsr strobe
        lda #1
        sta pad
@next:  lda $4016
        lsr a
        rol pad
        bcc @next
        lda pressed
        and pad
        sta pressed
        rts
.endproc

.proc strobe
        lda #1
        sta $4016
        lsr a
        sta $4016
        rts
.endproc

.proc wait
        lda frames
@again: cmp frames
        beq @again
        rts
.endproc

.proc delay
        sta count
@again: jsr wait
        dec count
        bne @again
        rts
.endproc

.proc busy              ; a frame and a bit
        ldy #26
@again: dex
        bne @again
        dey
        bne @again
        rts
.endproc

.proc nmi
        pha
        lda #2
        sta $4014
        inc frames
        inc tune
        lda #$B0 | VOLUME
        sta $4000
        lda tune
        and #$30
        ora #$80
        sta $4002
        lda #0
        sta $4003
.if ::READS = ::IN_NMI
        jsr read_pad
.endif
        pla
irq:    rti
.endproc

.segment "HEADER"
        .byte "NES", $1A, 1, 1

.segment "VECTORS"
        .addr nmi, reset, nmi::irq

.segment "TILES"
        .res 8, $FF
        .res 8, 0
        .res 8, $0F
