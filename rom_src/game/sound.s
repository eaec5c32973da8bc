; Sound effects. Each is four bytes for one channel, whose envelope, sweep and length counter then
; play it out with no more help.

.include "game.inc"

.struct Effect
    channel   .byte                     ; its first register, from APU_CHANNELS
    registers .byte 4
.endstruct

PULSE_1 = $00
PULSE_2 = $04
NOISE   = $0C

HALF    = %10000000                     ; duty cycles
QUARTER = %01000000
STEADY  = %00001000                     ; a sweep that is off, and mutes no note
RISE    = %10001000                     ; add the sweep's period << 4, and its shift

SHORT  = 2 << 3                         ; lengths: 10, 20 and 40 frames
MEDIUM = 4 << 3
LONG   = 6 << 3

.rodata

; A lower decay fades sooner, and a lower period is a higher note.
.macro effect name, channel, duty, decay, sweep, period, length
    .assert * - effects = Sound::name * .sizeof(Effect), error, "effects must follow Sound"
    .byte channel, duty | decay, sweep, <period, length | >period
.endmacro

effects:
    effect jump,   PULSE_1, HALF,    2, RISE | 1 << 4 | 4, $180, SHORT
    effect option, PULSE_1, QUARTER, 0, STEADY,            $0A9, SHORT
    effect key,    PULSE_2, HALF,    3, STEADY,            $054, MEDIUM
    effect heart,  PULSE_2, QUARTER, 4, RISE | 5 << 4 | 2, $0FD, MEDIUM
    effect clear,  PULSE_2, HALF,    9, RISE | 7 << 4 | 3, $1AB, LONG
    effect hurt,   NOISE,   0,       3, 0,                 $00B, MEDIUM

.code

; Start an effect, in place of whatever its channel was playing.
; In:       A = Sound
; Out:      nothing
; Clobbers: A, Y, scratch
.proc play_sound
    stx scratch
    sta scratch + 1
    .assert .sizeof(Effect) = 5, error
    asl a
    asl a
    adc scratch + 1
    tax
    lda #STATUS_SFX
    sta APU_STATUS
    ldy effects + Effect::channel, x
    .repeat 4, i
        lda effects + Effect::registers + i, x
        sta APU_CHANNELS + i, y
    .endrepeat
    ldx scratch
    rts
.endproc
