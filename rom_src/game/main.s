; The main loop: one update of the world for each frame.

.include "game.inc"

.zeropage

scratch: .res 4
clock:   .res 1

.code

; Play for ever.
; In:       RAM is clear
; Out:      does not return
; Clobbers: everything
.proc main
    jsr load_room
@frame:
    jsr draw_actors
    jsr draw_hud
    jsr show_frame
    jsr read_pad
    jsr switch_options
    jsr update
    jsr check_room
    jmp @frame
.endproc

; Advance the world: every actor decides, then moves, then meets the others. The harness looks at
; RAM at the labels moving, meeting and done.
; In:       the buttons and options
; Out:      the actors, health and keys
; Clobbers: A, X, Y, scratch
.proc update
    inc clock

    ldx #MAX_ACTORS - 1
think_next:
    ldy actor_kind, x
    beq :+
    jsr think
:   dex
    bpl think_next

moving:
    ldx #MAX_ACTORS - 1
move_next:
    ldy actor_kind, x
    lda kind_moves, y
    beq :+
    jsr run_mover
:   dex
    bpl move_next

meeting:
    jsr run_pair_routine
    jsr remove_marked
done:
    rts
.endproc
