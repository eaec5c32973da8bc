; Taking pixels: turn a velocity into whole pixels to move now, and a remainder for later.

.include "internal.inc"

; Round velocity + remainder to whole pixels, with ties to even, and keep what is left.
.macro take velocity_lo, velocity_hi, remainder_lo, remainder_hi
    clc
    lda velocity_lo, x
    adc remainder_lo, x
    sta remainder_lo, x                 ; the fraction; rounding changes only the high byte
    lda velocity_hi, x
    adc remainder_hi, x
    tay                                 ; the pixels, rounded down
    lsr a                               ; if they are odd, the carry tips an exact half upwards
    lda remainder_lo, x
    adc #PIXEL / 2 - 1
    lda #0
    bcc :+
    iny                                 ; rounding up leaves a debt: a negative remainder
    lda #$FF
:   sta remainder_hi, x
    tya
.endmacro

.code

; Take pixels across.
; In:       X = slot
; Out:      A = signed pixels, with N and Z to match; the actor's sx
; Clobbers: Y
; Cycles:   at most 60
.proc take_x
    take actor_vx_lo, actor_vx_hi, actor_sx_lo, actor_sx_hi
    rts
.endproc

; Take pixels down.
; In:       X = slot
; Out:      A = signed pixels, with N and Z to match; the actor's sy
; Clobbers: Y
; Cycles:   at most 60
.proc take_y
    take actor_vy_lo, actor_vy_hi, actor_sy_lo, actor_sy_hi
    rts
.endproc
