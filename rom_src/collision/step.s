; step: move one pixel at a time, vertical first. After Zack Bell's GameMaker routine.
;
; The original probes by placing the actor at the trial position, and takes the sign of the
; motion wherever it needs a direction. This keeps both habits, since they are what sweep changes.

.include "internal.inc"

.zeropage

pixels_x:    .res 1                     ; signed
pixels_y:    .res 1
pixels_left: .res 1

; Carry set if the box is solid one pixel ahead and dy pixels down.
.macro probe_ahead dy
    lda pixels_x
    sign
    ldy #<(dy)
    jsr probe_actor
.endmacro

collision_page

; Move an actor by its velocity, following slopes and stopping at solids.
; In:       X = slot
; Out:      the actor's position and remainders; a blocked axis has its velocity zeroed
; Clobbers: A, Y
; Cycles:   at most 9,000, plus 96 probes
.proc step
    jsr take_x
    sta pixels_x
    jsr take_y
    sta pixels_y
    beq @horizontal
    absolute
    sta pixels_left

@vertical_pixel:
    lda pixels_y
    sign
    tay
    lda #0
    jsr probe_actor
    bcs @stop_vertical
    lda pixels_y
    sign
    clc
    adc actor_y, x
    sta actor_y, x
    dec pixels_left
    bne @vertical_pixel
    beq @horizontal                     ; always

@stop_vertical:
    lda #0
    sta actor_vy_lo, x
    sta actor_vy_hi, x

@horizontal:
    lda pixels_x
    bne :+
    rts
:   absolute
    sta pixels_left

@up_slope:
    probe_ahead 0
    bcc @down_slope
    probe_ahead -1
    bcs @down_slope
    dec actor_y, x

@down_slope:
    probe_ahead 0
    bcs @ahead
    probe_ahead 1
    bcs @ahead
    probe_ahead 2
    bcc @ahead
    inc actor_y, x

@ahead:
    probe_ahead 0
    bcs @stop_horizontal
    lda pixels_x
    sign
    clc
    adc actor_x, x
    sta actor_x, x
    dec pixels_left
    bne @up_slope
    rts

@stop_horizontal:
    lda #0
    sta actor_vx_lo, x
    sta actor_vx_hi, x
    rts
.endproc
