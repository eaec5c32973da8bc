; The survey: what edge knows about the level in advance. The map in RAM is made when a level is
; loaded, and the tables in ROM by the assembler.

.include "internal.inc"
.include "shapes.inc"

ROW_BYTES = LEVEL_COLUMNS * .sizeof(Tile)

.segment "COLLISION_RAM"

; A Tile for each of the level's, and then a solid row that stands for all outside it.
.align ROW_BYTES
survey_map: .res (LEVEL_ROWS + 1) * ROW_BYTES

.zeropage

source:    .res 2                       ; point to the row being surveyed, in each map
target:    .res 2
offset:    .res 1                       ; in the target
row_top:   .res 1                       ; in lines
empty_run: .res 1                       ; empty tiles from this one rightwards

.bss

clear_from: .res LEVEL_COLUMNS          ; for the next row down

; A table with an entry for each line or column of pixels, `n`.
.macro by_pixel name, value
name:
    .repeat 256, pixel
        n .set pixel
        .byte value
    .endrepeat
.endmacro

; A table by Tile::shape plus a column of the tile. An entry has a bit for each of the tile's lines
; that is solid somewhere in `span`, a mask that may depend on that `column`.
.macro by_shape name, span
name:
    .res TILE_SIZE, 0                   ; OPEN_AIR
    .repeat SHAPES, shape
        .repeat TILE_SIZE, each_column
            column .set each_column
            bits .set 0
            .repeat TILE_SIZE, line
                bits .set bits | ((shape_line {shape, line} & (span)) <> 0) << line
            .endrepeat
            .byte bits
        .endrepeat
    .endrepeat
.endmacro

collision_page

by_pixel survey_row_lo, {<(survey_map + .min(n / TILE_SIZE, LEVEL_ROWS) * ROW_BYTES)}
by_pixel survey_row_hi, {>(survey_map + .min(n / TILE_SIZE, LEVEL_ROWS) * ROW_BYTES)}
by_pixel tile_offset,   n / TILE_SIZE * .sizeof(Tile)
; The top line of a tile is bit 0.
by_pixel line_bit,      1 << (n .mod TILE_SIZE)
by_pixel lines_from,    <($FF << (n .mod TILE_SIZE))
by_pixel lines_to,      (2 << (n .mod TILE_SIZE)) - 1

by_shape lines_rightwards, $FF >> column
by_shape lines_leftwards,  $FF80 >> column
collision_page
by_shape lines_at,         $80 >> column

; By Shape: how many lines from the top hold all of its solid pixels.
depth:
    .repeat SHAPES, shape
        deepest .set 0
        .repeat TILE_SIZE, line
            .if shape_line {shape, line}
                deepest .set line + 1
            .endif
        .endrepeat
        .byte deepest
    .endrepeat

collision_page

; Make survey_map. Call it after any change to level_map, before edge is next used.
; In:       level_map
; Out:      survey_map
; Clobbers: A, X, Y
; Cycles:   at most 82,000
.proc survey_level
    lda #0
    ldx #LEVEL_COLUMNS - 1
:   sta clear_from, x
    dex
    bpl :-

@row:
    sta row_top
    tay
    lda survey_row_lo, y
    sta target
    lda survey_row_hi, y
    sta target + 1
    tya
    lsr a
    lsr a
    lsr a
    tay
    lda map_row_lo, y
    sta source
    lda map_row_hi, y
    sta source + 1
    lda #0
    sta empty_run

    ldx #LEVEL_COLUMNS - 1
@tile:
    txa
    asl a
    tay
    iny
    lda clear_from, x
    sta (target), y
    sty offset
    txa
    tay
    lda (source), y
    bne @solid
    inc empty_run
    ldy empty_run
    cpy #WIDEST_SPAN
    bcs @store                          ; A is OPEN_AIR
    bcc @shape                          ; always
@solid:
    tay
    lda depth, y
    clc
    adc row_top
    sta clear_from, x
    lda #0
    sta empty_run
    tya
@shape:
    asl a
    asl a
    asl a
    adc #TILE_SIZE                      ; the shifts left the carry clear
@store:
    ldy offset
    dey
    sta (target), y
    dex
    bpl @tile

    lda row_top
    clc
    adc #TILE_SIZE
    cmp #LEVEL_HEIGHT + 1
    bcc @row
    rts
.endproc
