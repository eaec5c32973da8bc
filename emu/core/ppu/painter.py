"""Draws a run of whole tiles for `batch_renderer`, and finds sprite 0's hit in it.

It only looks at the shifters and sprite units. Moving them on is the caller's job.
"""

from typing import Annotated, Final, final

from emu.core.memory import Memory
from emu.core.part import UNSAVED, Part
from emu.core.ppu.background import Background
from emu.core.ppu.picture import WIDTH, Picture, front_pixel
from emu.core.ppu.ppu import (
    SHOW_BACKGROUND,
    SHOW_LEFT_BACKGROUND,
    SHOW_LEFT_SPRITES,
    SHOW_SPRITES,
    SPRITE0_DELAY,
    Ppu,
)
from emu.core.ppu.scroll import attribute_address, next_column, pick_palette, tile_address
from emu.core.ppu.sprites import SPRITE0, Sprites
from emu.core.timing import CLOCKS_PER_DOT, VISIBLE_LINES

# A row is eight pixels in one integer: a palette index in each four bits, the leftmost lowest.
SPREAD: Final = tuple(int(f"{byte:08b}"[::-1], 16) for byte in range(256))
SEVEN_PIXELS: Final = 0x0FFF_FFFF  # as many of the next tile as fine X can bring in


def tile_row(low: int, high: int, palette: int) -> int:
    palettes = SPREAD[(low | high) & 0xFF] * palette  # transparent pixels stay 0
    return palettes << 2 | SPREAD[high & 0xFF] << 1 | SPREAD[low & 0xFF]


@final
class TilePainter(Part):
    ppu: Ppu
    memory: Memory
    background: Background
    sprites: Sprites
    picture: Picture
    rows: Annotated[list[int], 32, UNSAVED]  # this line's background
    covered: Annotated[bytearray, WIDTH, UNSAVED]  # pixels that a sprite has claimed

    def __init__(self, ppu: Ppu) -> None:
        self.ppu = ppu
        self.memory = ppu.vram.memory
        self.background = ppu.background
        self.sprites = ppu.sprites
        self.picture = ppu.picture

    def is_drawing(self) -> bool:
        return self.picture.drawing and 0 <= self.ppu.line < VISIBLE_LINES

    def paint_blank(self, x: int, pixels: int) -> None:
        if self.is_drawing():
            self.picture.fill(self.ppu.line * WIDTH + x, pixels, self.ppu.blank_pixel())
            self.picture.fill_tint(self.ppu.line * WIDTH + x, pixels)

    def paint_tiles(self, first: int, tiles: int) -> None:
        sprite0 = self.sprites.has_sprite0 and self.sprites.low[0] | self.sprites.high[0] != 0
        if not (self.is_drawing() or (sprite0 and self.ppu.line < VISIBLE_LINES)):
            return
        self.read_rows(first, tiles)
        if self.is_drawing():
            start = self.ppu.line * WIDTH
            for tile in range(first, first + tiles):
                self.picture.draw_eight(start + 8 * tile, self.rows[tile & 31])
            self.picture.fill_tint(start + 8 * first, 8 * tiles)
        if self.ppu.mask & SHOW_SPRITES:
            self.paint_sprites(8 * first, 8 * (first + tiles))

    def read_rows(self, first: int, tiles: int) -> None:
        """Fills `rows`. Two tiles are in the shifters already, and the rest lie along `v`."""
        low = self.background.low
        high = self.background.high
        opaque = (low | high) >> 8 & 0xFF
        row = tile_row(low >> 8, high >> 8, 0)
        row |= SPREAD[self.background.palette_low & opaque] << 2
        row |= SPREAD[self.background.palette_high & opaque] << 3
        following = tile_row(low, high, self.background.palette & 3)

        v = self.ppu.scroll.v
        patterns = self.background.pattern_table | self.ppu.scroll.fine_y()
        shift = 4 * (self.ppu.scroll.fine_x & 7)
        for tile in range(first, first + tiles):
            self.rows[tile & 31] = (row | (following & SEVEN_PIXELS) << 32) >> shift
            row = following
            pattern = patterns | self.memory.ppu_read(tile_address(v)) << 4
            palette = pick_palette(v, self.memory.ppu_read(attribute_address(v)))
            low = self.memory.ppu_read(pattern)
            following = tile_row(low, self.memory.ppu_read(pattern | 8), palette)
            v = next_column(v)

        if not self.ppu.mask & SHOW_BACKGROUND:
            for tile in range(32):
                self.rows[tile] = 0
        elif not self.ppu.mask & SHOW_LEFT_BACKGROUND:
            self.rows[0] = 0

    def paint_sprites(self, left: int, right: int) -> None:
        shown = left if self.ppu.mask & SHOW_LEFT_SPRITES else max(left, 8)
        units = 8 if self.is_drawing() else 1
        cleared = False
        for unit in range(units):
            if self.sprites.low[unit] | self.sprites.high[unit]:
                if not cleared:
                    for x in range(WIDTH):
                        self.covered[x] = 0
                    cleared = True
                start = left + (self.sprites.counters[unit] if self.sprites.counting else 0)
                for x in range(max(start, shown), min(start + 8, right)):
                    sprite = self.sprites.colour(unit, 7 - (x - start))
                    if sprite and not self.covered[x & 0xFF]:
                        self.paint_sprite_pixel(x & 0xFF, sprite, x - left)

    def paint_sprite_pixel(self, x: int, sprite: int, dots_ahead: int) -> None:
        self.covered[x] = 1
        background = self.rows[x >> 3] >> 4 * (x & 7) & 15
        if background and sprite & SPRITE0 and x != 255:
            hit_at = self.ppu.clock + dots_ahead * CLOCKS_PER_DOT + SPRITE0_DELAY
            self.ppu.sprite0_at = min(self.ppu.sprite0_at, hit_at)
        self.picture.draw(x, self.ppu.line, front_pixel(background, sprite))
