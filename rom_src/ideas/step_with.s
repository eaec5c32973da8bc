; step with each of sweep's four ideas alone, to measure what each is worth. All give step's
; results. The game calls none of them.

.include "../collision/internal.inc"
.include "../collision/boxes.inc"

.enum Idea
    nothing                             ; the control, which costs exactly what step does
    cached_edges
    one_sign
    nested_conditions
    swept_probe
.endenum

.zeropage

pixels_x:    .res 1                     ; signed
pixels_y:    .res 1
pixels_left: .res 1
direction:   .res 1                     ; for one_sign
kept_box                                ; for cached_edges

; Start on an axis. A and N are its pixels.
.macro begin_axis
    .if idea = Idea::one_sign
        tay
        sign
        sta direction
        tya
    .endif
    absolute
    sta pixels_left
.endmacro

; A = +1 or -1.
.macro direction_of pixels
    .if idea = Idea::one_sign
        lda direction
    .else
        lda pixels
        sign
    .endif
.endmacro

; target = source + Y.
.macro offset target, source
    tya
    clc
    adc source
    sta target
.endmacro

; Carry set if the box is solid one pixel up or down.
.macro probe_vertically
    direction_of pixels_y
    tay
    .if idea = Idea::cached_edges
        offset probe_top, box_top
        offset probe_bottom, box_bottom
        jsr probe                       ; the sides were set before the first of these
    .else
        lda #0
        jsr probe_actor
    .endif
.endmacro

; Carry set if the box is solid one pixel ahead and dy pixels down.
.macro probe_ahead dy
    direction_of pixels_x
    ldy #<(dy)
    .if idea = Idea::cached_edges
        jsr probe_kept_box
    .else
        jsr probe_actor
    .endif
.endmacro

; Move one pixel along an axis.
.macro advance pixels, position, first, last
    direction_of pixels
    .if idea = Idea::cached_edges
        tay
        offset last, last
        offset first, first
    .else
        clc
        adc position, x
    .endif
    sta position, x
.endmacro

; Follow a slope. `change` is inc or dec.
.macro follow change
    change actor_y, x
    .if idea = Idea::cached_edges
        change box_top
        change box_bottom
    .endif
.endmacro

; Carry set if the box is solid when stretched by pixels_y.
.macro probe_swept
    box_to_probe
    ldy pixels_y
    bmi :+
    offset probe_bottom, probe_bottom
    jmp :++
:   offset probe_top, probe_top
:   jsr probe
.endmacro

; step.s, but for the one idea.
.macro step_with chosen
    idea .set Idea::chosen
    .if idea = Idea::cached_edges
        keep_box
    .endif
    jsr take_x
    sta pixels_x
    jsr take_y
    sta pixels_y
    beq @horizontal
    .if idea = Idea::swept_probe
        probe_swept
        bcs @blocked
        lda actor_y, x
        adc pixels_y
        sta actor_y, x
        jmp @horizontal
@blocked:
        lda pixels_y
    .endif
    begin_axis
    .if idea = Idea::cached_edges
        lda box_left
        sta probe_left
        lda box_right
        sta probe_right
        lda #0
        sta probe_left + 1
    .endif

@vertical_pixel:
    probe_vertically
    bcs @stop_vertical
    advance pixels_y, actor_y, box_top, box_bottom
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
:   begin_axis

@up_slope:
    probe_ahead 0
    .if idea = Idea::nested_conditions
        bcc @down_slope
        probe_ahead -1
        bcs @stop_horizontal
        follow dec
        bcc @ahead                      ; always
@down_slope:
    .else
        bcc @down_slope
        probe_ahead -1
        bcs @down_slope
        follow dec
@down_slope:
        probe_ahead 0
        bcs @ahead
    .endif
    probe_ahead 1
    bcs @ahead
    probe_ahead 2
    bcc @ahead
    follow inc

@ahead:
    .if idea <> Idea::nested_conditions
        probe_ahead 0
        bcs @stop_horizontal
    .endif
    advance pixels_x, actor_x, box_left, box_right
    dec pixels_left
    .if * - @up_slope <= 125            ; some variants are too long for a branch
        bne @up_slope
    .else
        beq :+
        jmp @up_slope
:
    .endif
    rts

@stop_horizontal:
    lda #0
    sta actor_vx_lo, x
    sta actor_vx_hi, x
    rts
.endmacro

collision_page

; Probe the kept box, shifted.
; In:       A = +1 or -1 across; Y = signed shift down
; Out:      carry set if solid
; Clobbers: A, Y
.proc probe_kept_box
    sta probe_right
    offset probe_top, box_top
    offset probe_bottom, box_bottom
    ldy probe_right
    offset probe_right, box_right
    offset probe_left, box_left
    tya
    bmi :+
    lda #0
:   adc #0
    sta probe_left + 1
    jmp probe
.endproc

; Each is called as step is.
.macro variant chosen
    collision_page
    .proc .ident(.concat("step_with_", .string(chosen)))
        step_with chosen
    .endproc
.endmacro

variant nothing
variant cached_edges
variant one_sign
variant nested_conditions
variant swept_probe
