; The words on the screen: the status line, its labels, and a line of help.

.include "game.inc"
.include "text.inc"

HELP_ROW = 28

HEALTH_COLUMN = 1
KEYS_COLUMN   = 7
MOVER_COLUMN  = 13
PAIRS_COLUMN  = 19
BUMP_COLUMN   = 27
LAG_COLUMN    = LEVEL_COLUMNS + 1

LAG_FRAMES = 20                         ; how long the word stays after a late frame

.zeropage

hud_stale: .res 1                       ; not zero if the status line needs drawing again
lag_timer: .res 1                       ; in updates

.bss

hud_line: .res HUD_LENGTH

.rodata

labels: .byte " LIFE  KEYS  MOVER PAIRS   BUMP "
help:   .byte " SEL:MOVER  B:PAIRS  START:BUMP "
.assert * - labels = 2 * LEVEL_COLUMNS, error

lag_word: .byte "LAG"
LAG_LENGTH = * - lag_word

; Copy a row of text to the screen. Clobbers A and X.
.macro write_row row, text
    ppu_address NAMETABLE + (row) * LEVEL_COLUMNS
    ldx #0
:   lda text, x
    sta PPUDATA
    inx
    cpx #LEVEL_COLUMNS
    bne :-
.endmacro

; Copy the name of an option's choice to the status line. Clobbers A, X and Y.
.macro write_name column, names, option
    lda option
    .assert NAME_LENGTH = 8, error
    asl a
    asl a
    asl a
    tay
    ldx #0
:   lda names, y
    sta hud_line + column, x
    iny
    inx
    cpx #NAME_LENGTH
    bne :-
.endmacro

.code

; Write the words that never change.
; In:       the screen is off
; Out:      hud_stale set
; Clobbers: A, X
.proc draw_hud_labels
    write_row HUD_ROW - 1, labels
    write_row HELP_ROW, help
    inc hud_stale
    rts
.endproc

; Compose the status line for NMI to upload, if it has changed.
; In:       hud_stale, late, health, keys, room_keys and the options
; Out:      hud_line
; Clobbers: A, X, Y
.proc draw_hud
    jsr watch_lag
    lda hud_stale
    bne :+
    rts

:   ldx #MAX_HEALTH - 1
@heart:
    lda #TILE_HEART
    cpx health
    bcc :+
    lda #TILE_HEART_LOST
:   sta hud_line + HEALTH_COLUMN, x
    dex
    bpl @heart

    lda keys
    ldx #KEYS_COLUMN
    jsr write_number
    lda #TILE_SLASH
    sta hud_line + KEYS_COLUMN + 2
    lda room_keys
    ldx #KEYS_COLUMN + 3
    jsr write_number

    write_name MOVER_COLUMN, mover_names, mover
    write_name PAIRS_COLUMN, pair_routine_names, pair_routine
    write_name BUMP_COLUMN, bump_names, enemies_bump
    .assert TILE_BLANK = 0, error, "the gaps in hud_line are left as reset cleared them"

    ldx #LAG_LENGTH - 1
@letter:
    lda lag_timer
    beq :+                              ; with a blank in A
    lda lag_word, x
:   sta hud_line + LAG_COLUMN, x
    dex
    bpl @letter
    rts
.endproc

; Keep lag_timer running for a while after each late frame.
; In:       late
; Out:      lag_timer; hud_stale if it has started or stopped; late cleared
; Clobbers: A, X
.proc watch_lag
    ldx lag_timer
    lda late
    bne @late
    txa
    beq @done
    dec lag_timer
    beq @changed
    rts

@late:
    lda #0
    sta late
    lda #LAG_FRAMES
    sta lag_timer
    txa
    bne @done
@changed:
    inc hud_stale
@done:
    rts
.endproc

; Put two digits in the status line.
; In:       A = 0 to 99, X = column
; Out:      hud_line
; Clobbers: A, Y
.proc write_number
    ldy #'0'
@tens:
    cmp #10
    bcc @units
    sbc #10
    iny
    bne @tens                           ; always
@units:
    adc #'0'
    sta hud_line + 1, x
    tya
    sta hud_line, x
    rts
.endproc
