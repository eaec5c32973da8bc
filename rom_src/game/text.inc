; Makes strings assemble to the font's tiles.

.include "art.inc"

.charmap ' ', TILE_BLANK
.charmap ':', TILE_COLON
.repeat 10, i
    .charmap $30 + i, TILE_DIGITS + i
.endrepeat
.repeat 26, i
    .charmap $41 + i, TILE_LETTERS + i
.endrepeat
