; masked: visit every pair of actors, and skip by team and mask before any box is worked out.
; The filter comes from an NES developer's forum post.

.include "collision.inc"

.zeropage

slots:      .res 1                      ; one past the last live slot
wanted:     .res 1                      ; the mask of the row's actor
box_owner:  .res 1                      ; the slot whose edges are below
box_left:   .res 1                      ; all inclusive, so that 255 is the most they need hold
box_right:  .res 1
box_top:    .res 1
box_bottom: .res 1

.code

; Call on_hit for each pair of live slots X < Y where X's mask wants Y's team and the boxes share
; a pixel. The harness watches the labels filter, row_box and box_test, and reads X and Y there.
; In:       the actor arrays
; Out:      nothing
; Clobbers: A, X, Y
; Cycles:   at most 43,000, plus 496 calls of on_hit
.proc masked
    ldx #MAX_ACTORS
    stx box_owner                       ; nobody yet
find_last:
    lda actor_kind - 1, x
    bne found_last
    dex
    bne find_last
    rts
found_last:
    stx slots

    ldx #0
row:
    lda actor_kind, x
    beq next_row
    lda actor_mask, x
    sta wanted
    txa
    tay
    bpl next_pair                       ; always

filter:
    lda actor_team, y
    and wanted
    bne candidate
next_pair:
    iny
    cpy slots
    bne filter
next_row:
    inx
    cpx slots
    bne row
    rts

    ; Most pairs fail the filter, so only those that pass pay for the test of an empty slot.
candidate:
    lda actor_kind, y
    beq next_pair
    cpx box_owner
    beq box_test

row_box:
    stx box_owner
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

    ; On each axis the other box misses if it starts after ours ends, or ends before ours starts.
box_test:
    lda box_right
    cmp actor_x, y
    bcc next_pair
    lda box_left
    sbc actor_x, y                      ; the comparison left the carry set
    bcc :+
    cmp actor_w, y
    bcs next_pair
:   lda box_bottom
    cmp actor_y, y
    bcc next_pair
    lda box_top
    sbc actor_y, y
    bcc :+
    cmp actor_h, y
    bcs next_pair
:   jsr on_hit
    jmp next_pair
.endproc
