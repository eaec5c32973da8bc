; naive: test the boxes of every pair of actors, and only then ask whether they want to meet.
; It is the baseline, and an honest one: it stores nothing, and leaves a pair at the first axis
; that misses.

.include "internal.inc"
.include "boxes.inc"

.zeropage

slots: .res 1                           ; one past the last live slot

collision_page

; Call on_hit for the same pairs as masked, in the same order. The harness watches the label
; box_test, and reads X and Y there.
; In:       the actor arrays
; Out:      nothing
; Clobbers: A, X, Y
; Cycles:   at most 34,700, plus 496 calls of on_hit
.proc naive
    ldx #MAX_ACTORS
    count_slots slots

    ldx #0
row:
    lda actor_kind, x
    beq next_row
    txa
    tay
next_pair:
    iny
    cpy slots
    beq next_row
    lda actor_kind, y
    beq next_pair
box_test:
    test_boxes next_pair
    lda actor_mask, x
    and actor_team, y
    beq next_pair
    jsr on_hit
    jmp next_pair

next_row:
    inx
    cpx slots
    bne row
    rts
.endproc
