; Which pixels of each Shape are solid: a byte for each line, top line first, bit 7 leftmost.
; They are constants, so that probe's table and edge's are all made from this one drawing.

; One line of a shape, as in `shape_line {Shape::full, 0}`.
.define shape_line(shape_and_line) .ident(.sprintf("SHAPE_%d_LINE_%d", shape_and_line))

.macro begin_shape name
    drawn_shape .set Shape::name
    drawn_lines .set 0
.endmacro

.macro draw bits
    .assert ((bits | (bits - 1)) + 1) & bits = 0, error, "edge needs each line to be one run"
    shape_line {drawn_shape, drawn_lines} = bits
    drawn_lines .set drawn_lines + 1
.endmacro

begin_shape empty
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000

begin_shape full
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111

begin_shape steep_up
    draw %00000001
    draw %00000011
    draw %00000111
    draw %00001111
    draw %00011111
    draw %00111111
    draw %01111111
    draw %11111111

begin_shape steep_down
    draw %10000000
    draw %11000000
    draw %11100000
    draw %11110000
    draw %11111000
    draw %11111100
    draw %11111110
    draw %11111111

begin_shape gentle_up_low
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000011
    draw %00001111
    draw %00111111
    draw %11111111

begin_shape gentle_up_high
    draw %00000011
    draw %00001111
    draw %00111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111

begin_shape gentle_down_high
    draw %11000000
    draw %11110000
    draw %11111100
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111
    draw %11111111

begin_shape gentle_down_low
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %11000000
    draw %11110000
    draw %11111100
    draw %11111111

begin_shape ceiling_left
    draw %11111111
    draw %11111110
    draw %11111100
    draw %11111000
    draw %11110000
    draw %11100000
    draw %11000000
    draw %10000000

begin_shape ceiling_right
    draw %11111111
    draw %01111111
    draw %00111111
    draw %00011111
    draw %00001111
    draw %00000111
    draw %00000011
    draw %00000001

begin_shape thin_floor
    draw %11111111
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000
    draw %00000000

begin_shape thin_wall
    draw %10000000
    draw %10000000
    draw %10000000
    draw %10000000
    draw %10000000
    draw %10000000
    draw %10000000
    draw %10000000
