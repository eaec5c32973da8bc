; The probe: does a rectangle hold any solid pixel? Both movers are built from this question.

.include "internal.inc"

.zeropage

; The rectangle's edges, all inclusive. Only the left edge has a high byte, which is not zero
; when that edge is outside the level. The other edges wrap round, which probe can tell.
probe_left:   .res 2
probe_right:  .res 1
probe_top:    .res 1
probe_bottom: .res 1

map_row:      .res 2                    ; points to the row of tiles being searched
left_column:  .res 1                    ; the rectangle's edges, in tiles
right_column: .res 1
top_row:      .res 1
bottom_row:   .res 1
row:          .res 1
pixels:       .res 1                    ; a bit for each pixel of a tile's line that is covered
first_line:   .res 1                    ; index in shapes of a tile's topmost line that is covered
shape_start:  .res 1
slot:         .res 1

collision_page

; By an edge's place in its tile: the pixels from there rightwards, and from there leftwards.
from_left:  .byte $FF, $7F, $3F, $1F, $0F, $07, $03, $01
from_right: .byte $80, $C0, $E0, $F0, $F8, $FC, $FE, $FF

.macro pixel_to_tile
    lsr a
    lsr a
    lsr a
.endmacro

; Probe an actor's box, shifted. The box is worked out from the actor's arrays every time.
; In:       X = slot; A, Y = signed shift across and down, -16 to 16
; Out:      carry set if solid
; Clobbers: A, Y
; Cycles:   at most 65, plus 1 probe
.proc probe_actor
    sty probe_top
    ldy #0
    cmp #$80
    bcc :+
    dey                                 ; the high byte of a negative shift
:   clc
    adc actor_x, x
    sta probe_left
    bcc :+
    iny
:   sty probe_left + 1
    clc
    adc actor_w, x
    tay
    dey
    sty probe_right

    lda probe_top
    clc
    adc actor_y, x
    sta probe_top
    clc
    adc actor_h, x
    tay
    dey
    sty probe_bottom
    .assert * = probe, error, "probe_actor falls through to probe"
.endproc

; Search a rectangle for a solid pixel. It goes from the bottom up, since most finds are floors.
; In:       probe_left, probe_right, probe_top, probe_bottom: up to 16 x 40; they survive
; Out:      carry set if solid
; Clobbers: A, Y
; Cycles:   at most 2,225
.proc probe
    lda probe_left + 1
    bne @outside
    lda probe_right
    cmp probe_left
    bcc @outside                        ; wrapped past the right border
    pixel_to_tile
    sta right_column
    lda probe_bottom
    cmp #LEVEL_HEIGHT
    bcs @outside
    cmp probe_top
    bcc @outside                        ; wrapped past the top or the bottom
    pixel_to_tile
    sta bottom_row
    lda probe_left
    pixel_to_tile
    sta left_column
    lda probe_top
    pixel_to_tile
    sta top_row

    stx slot
    ldx bottom_row
@row:
    lda map_row_lo, x
    sta map_row
    lda map_row_hi, x
    sta map_row + 1
    ldy right_column
@tile:
    lda (map_row), y
    .assert Shape::empty = 0, error
    bne @shape
@next_tile:
    dey
    cpy left_column
    bpl @tile
    dex
    cpx top_row
    bpl @row
    ldx slot
    clc
    rts

@outside:
    sec
    rts

    ; This tile has solid pixels. Find the part of it that the rectangle covers.
@shape:
    asl a
    asl a
    asl a
    sta shape_start
    stx row

    lda #$FF
    cpy left_column
    bne :+
    lda probe_left
    and #TILE_SIZE - 1
    tax
    lda from_left, x
:   sta pixels
    cpy right_column
    bne :+
    lda probe_right
    and #TILE_SIZE - 1
    tax
    lda from_right, x
    and pixels
    sta pixels

:   ldx row
    lda #0
    cpx top_row
    bne :+
    lda probe_top
    and #TILE_SIZE - 1
:   ora shape_start
    sta first_line
    lda #TILE_SIZE - 1
    cpx bottom_row
    bne :+
    and probe_bottom
:   ora shape_start
    tax

@line:
    lda shapes, x
    and pixels
    bne @solid
    dex
    cpx first_line
    bpl @line
    ldx row
    jmp @next_tile

@solid:
    ldx slot
    sec
    rts
.endproc
