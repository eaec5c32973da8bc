; The choices that buttons switch: the mover, the pair routine, and whether enemies bump.
; To add a routine, give it a member of its enum in game.inc, and an address and a name here.

.include "game.inc"
.include "text.inc"

.zeropage

mover:        .res 1                    ; a Mover
pair_routine: .res 1                    ; a PairRoutine
enemies_bump: .res 1                    ; 0 or 1
OPTIONS = * - mover

.rodata

;                     mover          pair_routine   enemies_bump
option_button:  .byte BUTTON_SELECT, BUTTON_B,      BUTTON_START
option_choices: .byte MOVERS,        PAIR_ROUTINES, 2
.assert * - option_choices = OPTIONS, error

.macro name text
    .byte text
    .res NAME_LENGTH - .strlen(text), ' '
.endmacro

.define MOVER_ADDRESSES edge, sweep, step
mover_lo: .lobytes MOVER_ADDRESSES
mover_hi: .hibytes MOVER_ADDRESSES
mover_names:
    name "EDGE"
    name "SWEEP"
    name "STEP"
.assert * - mover_lo = MOVERS * (2 + NAME_LENGTH), error, "a mover needs an address and a name"

.define PAIR_ADDRESSES grouped, masked, naive
pair_routine_lo: .lobytes PAIR_ADDRESSES
pair_routine_hi: .hibytes PAIR_ADDRESSES
pair_routine_names:
    name "GROUPED"
    name "MASKED"
    name "NAIVE"
.assert * - pair_routine_lo = PAIR_ROUTINES * (2 + NAME_LENGTH), error

bump_names:
    name "OFF"
    name "ON"

.code

; Move each option whose button was just pressed on to its next choice.
; In:       buttons_pressed, buttons_held
; Out:      mover, pair_routine, enemies_bump, and the actors' masks to match
; Clobbers: A, X, Y, scratch
.proc switch_options
    lda buttons_pressed
    and #BUTTON_SELECT | BUTTON_B | BUTTON_START
    beq @done
    lda buttons_held
    and #BUTTON_UP
    bne @done                           ; Select is then check_room's

    ldx #OPTIONS - 1
@option:
    lda buttons_pressed
    and option_button, x
    beq @next
    inc mover, x
    lda mover, x
    cmp option_choices, x
    bcc @next
    lda #0
    sta mover, x
@next:
    dex
    bpl @option
    inc hud_stale
    lda #Sound::option
    jsr play_sound
    lda buttons_pressed
    and #BUTTON_START
    beq @done
    jmp refresh_masks
@done:
    rts
.endproc

; Move an actor with the chosen mover.
; In:       X = slot
; Out:      as the mover
; Clobbers: A, Y, scratch
.proc run_mover
    ldy mover
    lda mover_lo, y
    sta scratch
    lda mover_hi, y
    sta scratch + 1
    jmp (scratch)
.endproc

; Make one pass with the chosen pair routine.
; In:       the actors
; Out:      whatever their handlers do
; Clobbers: A, X, Y, scratch
.proc run_pair_routine
    ldy pair_routine
    lda pair_routine_lo, y
    sta scratch
    lda pair_routine_hi, y
    sta scratch + 1
    jmp (scratch)
.endproc
