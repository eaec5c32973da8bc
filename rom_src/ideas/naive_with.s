; naive with each of masked's two ideas alone, to measure what each is worth.
; The game calls neither.

.include "../collision/internal.inc"
.include "../collision/boxes.inc"

.zeropage

slots:  .res 1                          ; one past the last live slot
wanted: .res 1                          ; the mask of the row's actor
kept_box

collision_page

; Skip by mask first, but keep no box.
; In:       the actor arrays
; Out:      on_hit is called as masked calls it
; Clobbers: A, X, Y
.proc naive_with_mask
    ldx #MAX_ACTORS
    count_slots slots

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

candidate:
    lda actor_kind, y
    beq next_pair
    test_boxes next_pair
    jsr on_hit
    jmp next_pair
.endproc

collision_page

; Keep the first actor's box for its row, but filter last.
; In:       the actor arrays
; Out:      on_hit is called as masked calls it
; Clobbers: A, X, Y
.proc naive_with_kept_box
    ldx #MAX_ACTORS
    count_slots slots

    ldx #0
row:
    lda actor_kind, x
    beq next_row
    keep_box
    txa
    tay
next_pair:
    iny
    cpy slots
    beq next_row
    lda actor_kind, y
    beq next_pair
    test_kept_box next_pair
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
