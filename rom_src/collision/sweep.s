; sweep: horizontal first, then one probe for a clear fall. After Nikles's rework of step, with
; the vertical sweep that he credits to MythStorm24.
;
; The box is worked out once, straight into the probe's rectangle, and nudged from there.

.include "internal.inc"

.zeropage

direction:   .res 2                     ; +1 or -1; the high byte is for probe_left
pixels_left: .res 1
distance:    .res 1                     ; signed vertical pixels

.macro box_up
    dec probe_top
    dec probe_bottom
.endmacro

.macro box_down
    inc probe_top
    inc probe_bottom
.endmacro

; Add a signed byte of zero page to an edge.
.macro shift edge, amount
    lda edge
    clc
    adc amount
    sta edge
.endmacro

collision_page

; Move an actor by its velocity, following slopes and stopping at solids.
; In:       X = slot
; Out:      the actor's position and remainders; a blocked axis has its velocity zeroed
; Clobbers: A, Y
; Cycles:   at most 2,475, plus 65 probes
.proc sweep
    box_to_probe

    lda actor_vx_lo, x
    ora actor_vx_hi, x
    beq @vertical
    jsr take_x
    beq @vertical
    jsr sweep_across

@vertical:
    lda actor_vy_lo, x
    ora actor_vy_hi, x
    beq @done
    jsr take_y
    beq @done
    jmp sweep_down
@done:
    rts
.endproc

; The horizontal half of sweep.
; In:       X = slot; A = signed pixels, not zero; the probe's rectangle is the actor's box
; Out:      the actor and the rectangle, moved together
; Clobbers: A, Y
.proc sweep_across
    tay
    absolute
    sta pixels_left
    tya
    sign
    sta direction
    bmi :+
    lda #0
:   sta direction + 1

@pixel:
    shift probe_right, direction
    shift probe_left, direction
    lda direction + 1
    adc #0
    sta probe_left + 1
    jsr probe
    bcc @clear
    box_up
    jsr probe
    bcc @moved                          ; up a slope

    box_down                            ; a wall: take the box back to the actor
    lda probe_right
    sec
    sbc direction
    sta probe_right
    lda actor_x, x
    sta probe_left
    lda #0
    sta probe_left + 1
    sta actor_vx_lo, x
    sta actor_vx_hi, x
    rts

@clear:
    lda actor_vy_hi, x
    bmi @moved                          ; a rising actor does not stick to a down slope
    box_down
    jsr probe
    bcs @back_up                        ; level ground
    box_down
    jsr probe
    bcs @back_up                        ; down a slope: the box ends one pixel lower
    box_up                              ; in the air
@back_up:
    box_up

@moved:
    lda probe_left
    sta actor_x, x
    lda probe_top
    sta actor_y, x
    dec pixels_left
    bne @pixel
    rts
.endproc

; The vertical half of sweep.
; In:       X = slot; A = signed pixels, not zero; the probe's rectangle is the actor's box
; Out:      the actor, moved
; Clobbers: A, Y, the rectangle
.proc sweep_down
    sta distance
    bmi @rising

    shift probe_bottom, distance
    jsr probe
    bcc @clear
    lda probe_bottom
    sec
    sbc distance
    sta probe_bottom
    ; Counting the pixels matters only to an actor that starts inside a solid. Without the count
    ; it would be carried to the next obstacle, however far that is.
@fall:
    box_down
    jsr probe
    bcs @stop
    inc actor_y, x
    dec distance
    bne @fall
    beq @stop                           ; always

@rising:
    shift probe_top, distance
    jsr probe
    bcc @clear
    lda actor_y, x
    sta probe_top
@rise:
    box_up
    jsr probe
    bcs @stop
    dec actor_y, x
    inc distance
    bne @rise

@stop:
    lda #0
    sta actor_vy_lo, x
    sta actor_vy_hi, x
    rts

@clear:
    lda actor_y, x
    adc distance                        ; the probe left the carry clear
    sta actor_y, x
    rts
.endproc
