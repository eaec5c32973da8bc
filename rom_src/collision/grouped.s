; grouped: masked's hits in masked's order, without visiting any pair that cannot match.
;
; Who wants whom changes only when the cast does, so regroup works it out then. For each mask in
; use it threads a chain through the live slots that the mask wants. Actors with the same mask
; share a chain, and each joins it at its own slot.

.include "internal.inc"
.include "boxes.inc"

END  = 0                                ; of a chain; slot 0 is never the upper of a pair
NONE = $FF                              ; of the rows

.segment "COLLISION_RAM"

; For each mask, and in that for each slot: the next slot up that the mask wants, or END.
.align MAX_ACTORS
chains:      .res MAX_ACTORS * MAX_ACTORS
chain_mask:  .res MAX_ACTORS
chain_start: .res MAX_ACTORS            ; the lowest slot with that mask; no links are below it

; By slot, for the actors that have a partner above them.
row_chain_lo: .res MAX_ACTORS
row_chain_hi: .res MAX_ACTORS
row_after:    .res MAX_ACTORS           ; the next such actor, or NONE
first_row:    .res 1

.zeropage

chain:       .res 2
chains_made: .res 1
link:        .res 1                     ; where the next row's slot goes, from row_after
slot:        .res 1
wanted:      .res 1
successor:   .res 1
kept_box

collision_page

; Call on_hit for the same pairs as masked, in the same order. The harness watches the labels
; row_box and box_test, and reads X and Y there.
; In:       the actor arrays; regroup or ungroup has been told of every change to the cast
; Out:      nothing
; Clobbers: A, X, Y
; Cycles:   at most 32,300, plus 496 calls of on_hit
.proc grouped
    ldx first_row
    bpl row
    rts

row:
    lda row_chain_lo, x
    sta chain
    lda row_chain_hi, x
    sta chain + 1
    txa
    tay
    lda (chain), y
    beq next_row                        ; ungroup has taken its last partner
    tay
row_box:
    keep_box
    jmp box_test

next_pair:
    lda (chain), y
    .assert END = 0, error
    beq next_row
    tay
box_test:
    test_kept_box next_pair
    jsr on_hit
    jmp next_pair

next_row:
    lda row_after, x
    tax
    bpl row
    rts
.endproc

collision_page

chain_lo:
    .repeat MAX_ACTORS, i
        .lobytes chains + i * MAX_ACTORS
    .endrepeat
chain_hi:
    .repeat MAX_ACTORS, i
        .hibytes chains + i * MAX_ACTORS
    .endrepeat

; Work out the pairs that grouped will visit. Not for use during a pass.
; In:       actor_kind, actor_team, actor_mask
; Out:      the chains and rows
; Clobbers: A, X, Y
; Cycles:   at most 27,800
.proc regroup
    ldx #first_row - row_after
    stx link
    ldy #0
    sty chains_made

@slot:
    lda actor_kind, y
    beq @next_slot
    lda actor_mask, y
    ldx chains_made
@search:                                ; newest first, since neighbours are often of one kind
    dex
    bmi @new_mask
    cmp chain_mask, x
    bne @search
    lda chain_lo, x
    sta chain
    lda chain_hi, x
    sta chain + 1

@join:
    lda (chain), y
    beq @next_slot                      ; it wants nobody above it
    lda chain
    sta row_chain_lo, y
    lda chain + 1
    sta row_chain_hi, y
    tya
    ldx link
    sta row_after, x
    sta link
@next_slot:
    iny
    cpy #MAX_ACTORS
    bne @slot

    ldx link
    lda #NONE
    sta row_after, x
    rts

    ; Thread a chain from the top down to this slot, the lowest that will use it.
@new_mask:
    ldx chains_made
    inc chains_made
    sta chain_mask, x
    sta wanted
    lda chain_lo, x
    sta chain
    lda chain_hi, x
    sta chain + 1
    sty slot
    tya
    sta chain_start, x
    ldx #END
    ldy #MAX_ACTORS
@thread:
    dey
    txa
    sta (chain), y
    cpy slot
    beq @join
    lda actor_team, y
    and wanted
    beq @thread
    lda actor_kind, y
    beq @thread
    tya
    tax
    bne @thread                         ; always
.endproc

; Take one actor out of the pairs. It does what regroup would after a removal, but sooner.
; Not for use during a pass.
; In:       X = the slot that was emptied, and survives
; Out:      the chains and rows
; Clobbers: A, Y
; Cycles:   at most 16,800
.proc ungroup
    stx slot
    ldy #first_row - row_after
@row:
    lda row_after, y
    bmi @chains                         ; it had no row
    cmp slot
    beq @drop_row
    tay
    bpl @row                            ; always
@drop_row:
    lda row_after, x
    sta row_after, y

@chains:
    ldx chains_made
@chain:
    dex
    bmi @done
    lda chain_start, x
    cmp slot
    bcs @chain                          ; nothing in this chain comes before the slot
    lda chain_lo, x
    sta chain
    lda chain_hi, x
    sta chain + 1
    ldy slot
    lda (chain), y
    sta successor
@bypass:                                ; the links to a slot are all just below it
    dey
    lda (chain), y
    cmp slot
    bne @chain
    lda successor
    sta (chain), y
    tya
    cmp chain_start, x
    bne @bypass
    beq @chain                          ; always

@done:
    ldx slot
    rts
.endproc
