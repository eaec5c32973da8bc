; The level: a map of tiles, and which pixels of each tile are solid.

.include "internal.inc"
.include "shapes.inc"

.segment "COLLISION_RAM"

.align LEVEL_COLUMNS
level_map: .res LEVEL_COLUMNS * LEVEL_ROWS

collision_page

; Where each row starts. Below the level comes a solid row, for survey_level.
map_row_lo:
    .repeat LEVEL_ROWS, row
        .lobytes level_map + row * LEVEL_COLUMNS
    .endrepeat
    .lobytes solid_row

map_row_hi:
    .repeat LEVEL_ROWS, row
        .hibytes level_map + row * LEVEL_COLUMNS
    .endrepeat
    .hibytes solid_row

solid_row: .res LEVEL_COLUMNS, Shape::full

; Eight bytes for each Shape.
shapes:
    .repeat SHAPES, shape
        .repeat TILE_SIZE, line
            .byte shape_line {shape, line}
        .endrepeat
    .endrepeat
