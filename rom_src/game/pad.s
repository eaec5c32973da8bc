; The first controller.

.include "game.inc"

.zeropage

buttons_held:    .res 1
buttons_pressed: .res 1                 ; held now, but not at the read before

.code

; Read the controller. One read is enough: the game plays no samples, which could corrupt it.
; In:       nothing
; Out:      buttons_held, buttons_pressed
; Clobbers: A, Y
.proc read_pad
    ldy buttons_held
    lda #1
    sta JOY1
    lda #0
    sta JOY1
    lda #%10000000                      ; this bit falls into the carry after eight buttons
    sta buttons_held
@button:
    lda JOY1
    and #%00000011                      ; bit 1 is a Famicom's plug-in controller
    cmp #1
    ror buttons_held
    bcc @button
    tya
    eor #$FF
    and buttons_held
    sta buttons_pressed
    rts
.endproc
