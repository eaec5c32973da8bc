; The pieces that the pair routines are made of. They are macros because a JSR and RTS would cost
; more than most box tests do. X is the lower slot of a pair and Y the upper.

; Store one more than the last live slot, or return from the routine if none is live.
; X must be MAX_ACTORS. Clobbers A and X.
.macro count_slots slots
    .local search, found
search:
    lda actor_kind - 1, x
    bne found
    dex
    bne search
    rts
found:
    stx slots
.endmacro

; Branch to `miss` unless the two actors overlap on one axis. Clobbers A.
.macro test_axis start, size, miss
    .local not_before, overlap
    lda start, x
    sec
    sbc start, y
    bcs not_before
    adc size, x                         ; X starts first, and must reach past the start of Y
    bcc miss
    bne overlap
    beq miss                            ; always
not_before:
    cmp size, y
    bcs miss
overlap:
.endmacro

; Branch to `miss` unless the two boxes share a pixel, working from the arrays. Clobbers A.
.macro test_boxes miss
    test_axis actor_x, actor_w, miss
    test_axis actor_y, actor_h, miss
.endmacro

; Zero page for the edges of one box. All are inclusive, so that 255 is the most they need hold.
.macro kept_box
box_left:   .res 1
box_right:  .res 1
box_top:    .res 1
box_bottom: .res 1
.endmacro

; Work out the edges of X's box. Clobbers A.
.macro keep_box
    lda actor_x, x
    sta box_left
    clc
    adc actor_w, x
    sec
    sbc #1
    sta box_right
    lda actor_y, x
    sta box_top
    clc
    adc actor_h, x
    sec
    sbc #1
    sta box_bottom
.endmacro

; On one axis Y misses if it starts after the kept box ends, or ends before it starts.
.macro test_kept_axis first, last, start, size, miss
    .local overlap
    lda last
    cmp start, y
    bcc miss
    lda first
    sbc start, y                        ; the comparison left the carry set
    bcc overlap
    cmp size, y
    bcs miss
overlap:
.endmacro

; Branch to `miss` unless Y's box shares a pixel with the kept one. Clobbers A.
.macro test_kept_box miss
    test_kept_axis box_left, box_right, actor_x, actor_w, miss
    test_kept_axis box_top, box_bottom, actor_y, actor_h, miss
.endmacro
