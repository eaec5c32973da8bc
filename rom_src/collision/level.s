; The level: a map of tiles, and which pixels of each tile are solid.

.include "internal.inc"

.segment "LEVEL"

level_map: .res LEVEL_COLUMNS * LEVEL_ROWS

.rodata

map_row_lo:
    .repeat LEVEL_ROWS, row
        .lobytes level_map + row * LEVEL_COLUMNS
    .endrepeat

map_row_hi:
    .repeat LEVEL_ROWS, row
        .hibytes level_map + row * LEVEL_COLUMNS
    .endrepeat

.macro shape name
    .assert * - shapes = Shape::name * TILE_SIZE, error, "shapes must follow the order of Shape"
.endmacro

; A byte for each line of pixels, top line first, bit 7 leftmost.
shapes:
    shape empty
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000

    shape full
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111

    shape steep_up
    .byte %00000001
    .byte %00000011
    .byte %00000111
    .byte %00001111
    .byte %00011111
    .byte %00111111
    .byte %01111111
    .byte %11111111

    shape steep_down
    .byte %10000000
    .byte %11000000
    .byte %11100000
    .byte %11110000
    .byte %11111000
    .byte %11111100
    .byte %11111110
    .byte %11111111

    shape gentle_up_low
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000011
    .byte %00001111
    .byte %00111111
    .byte %11111111

    shape gentle_up_high
    .byte %00000011
    .byte %00001111
    .byte %00111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111

    shape gentle_down_high
    .byte %11000000
    .byte %11110000
    .byte %11111100
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111
    .byte %11111111

    shape gentle_down_low
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %11000000
    .byte %11110000
    .byte %11111100
    .byte %11111111

    shape ceiling_left
    .byte %11111111
    .byte %11111110
    .byte %11111100
    .byte %11111000
    .byte %11110000
    .byte %11100000
    .byte %11000000
    .byte %10000000

    shape ceiling_right
    .byte %11111111
    .byte %01111111
    .byte %00111111
    .byte %00011111
    .byte %00001111
    .byte %00000111
    .byte %00000011
    .byte %00000001

    shape thin_floor
    .byte %11111111
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000
    .byte %00000000

    shape thin_wall
    .byte %10000000
    .byte %10000000
    .byte %10000000
    .byte %10000000
    .byte %10000000
    .byte %10000000
    .byte %10000000
    .byte %10000000
