"""Shortcuts that do many dots at once. To learn how the PPU works, read `ppu` instead.

Each starts from whatever the registers hold and leaves every one of them, down to the bus
latch, as the dots would have. tests/emu/test_shortcuts.py compares the two. Anything unusual,
such as a delayed write or a change of the vblank flag, is left to the dots.
"""

from typing import Annotated, Final, final

from emu.core.part import UNSAVED, Part
from emu.core.ppu.background import Background
from emu.core.ppu.oam import Oam
from emu.core.ppu.picture import WIDTH, Picture, front_pixel
from emu.core.ppu.ppu import (
    SHOW_BACKGROUND,
    SHOW_LEFT_BACKGROUND,
    SHOW_LEFT_SPRITES,
    SHOW_SPRITES,
    SPRITE0_DELAY,
    Ppu,
)
from emu.core.ppu.scroll import HORIZONTAL_BITS, VERTICAL_BITS, Scroll
from emu.core.ppu.sprites import SPRITE0, Sprites
from emu.core.ppu.vram import Vram
from emu.core.timing import (
    CLOCKS_PER_DOT,
    DOTS_PER_LINE,
    PRE_RENDER_LINE,
    VBLANK_LINE,
    VISIBLE_LINES,
)

CLOCKS_PER_TILE: Final = 8 * CLOCKS_PER_DOT
PATTERN_DELAY: Final = 4 * CLOCKS_PER_DOT  # from a tile's first fetch to its first pattern fetch

# A bit plane spread out to four bits a pixel, the leftmost lowest.
SPREAD: Final = tuple(int(f"{byte:08b}"[::-1], 16) for byte in range(256))
SEVEN_PIXELS: Final = 0x111_1111  # as many of the next tile as fine X can bring in


@final
class Leaps(Part):
    ppu: Ppu
    scroll: Scroll
    vram: Vram
    oam: Oam
    background: Background
    sprites: Sprites
    picture: Picture
    backdrop: Annotated[list[int], 32, UNSAVED]  # this line's background, by tile
    covered: Annotated[bytearray, WIDTH, UNSAVED]  # pixels that a sprite has claimed

    def __init__(self, ppu: Ppu) -> None:
        self.ppu = ppu
        self.scroll = ppu.scroll
        self.vram = ppu.vram
        self.oam = ppu.oam
        self.background = ppu.background
        self.sprites = ppu.sprites
        self.picture = ppu.picture

    def cover(self, most: int) -> int:
        """Do up to so many dots, from the start of one. Returns how many were done."""
        dot = self.ppu.dot
        if most < 2 or self.ppu.pending or self.ppu.skipped_dot:
            return 0
        if self.ppu.fetching != self.ppu.busy():
            return 0
        if dot <= 1 and self.ppu.line in (VBLANK_LINE, PRE_RENDER_LINE):
            return 0
        if not self.ppu.fetching:
            dots = self.blank(dot, min(most, DOTS_PER_LINE - dot))
        elif dot & 7 != 1 or most < 8 or self.oam.corrupt_row:
            return 0
        elif dot <= 256:
            dots = self.visible_tiles(dot, min(most, 257 - dot) >> 3)
        elif dot <= 320:
            dots = self.sprite_slots(dot, min(most, 321 - dot) >> 3)
        elif dot <= 336:
            dots = self.next_line_tiles(min(most, 337 - dot) >> 3)
        else:
            dots = self.line_end()
        self.ppu.clock += dots * CLOCKS_PER_DOT
        self.ppu.dot += dots - 1
        self.ppu.next_dot()
        return dots

    def blank(self, dot: int, dots: int) -> int:
        self.vram.drive(self.scroll.v, self.ppu.clock)
        self.ppu.oam_output = self.oam.buffer
        if not self.ppu.on_fetching_line():
            return dots
        x = max(dot - 1, 0)
        pixels = min(dot + dots - 1, WIDTH) - x
        if pixels > 0:
            if self.sprites.counting:
                for unit in range(8):
                    self.sprites.counters[unit] = max(self.sprites.counters[unit] - pixels, 0)
            if self.is_drawing():
                self.picture.fill(self.ppu.line * WIDTH + x, pixels, self.ppu.blank_pixel())
                self.picture.fill_tint(self.ppu.line * WIDTH + x, pixels)
        if dot <= 339 < dot + dots:
            self.sprites.counting = False
        return dots

    def is_drawing(self) -> bool:
        return self.picture.drawing and 0 <= self.ppu.line < VISIBLE_LINES

    # Dots 1-256

    def visible_tiles(self, dot: int, tiles: int) -> int:
        first = dot >> 3 & 31
        self.search(dot, dot + 8 * tiles)
        sprite0 = self.sprites.has_sprite0 and self.sprites.low[0] | self.sprites.high[0] != 0
        if self.is_drawing() or (sprite0 and self.ppu.line != PRE_RENDER_LINE):
            self.draw_background(first, tiles)
            if self.ppu.mask & SHOW_SPRITES:
                self.draw_sprites(8 * first, 8 * (first + tiles))
        else:
            self.pass_background(tiles)
        self.advance_sprites(8 * tiles)
        if first + tiles == 32:
            self.scroll.next_line()
        return 8 * tiles

    def fetch_tile(self, clock: int) -> None:
        """Eight dots of the background's fetches and shifts."""
        self.vram.drive(self.scroll.tile_address(), clock)
        self.background.tile = self.vram.memory.ppu_read(self.scroll.tile_address())
        attribute = self.vram.memory.ppu_read(self.scroll.attribute_address())
        self.background.next_palette = self.scroll.pick_palette(attribute)
        pattern = self.background.pattern_address()
        self.background.next_low = self.vram.memory.ppu_read(pattern)
        self.vram.select(pattern | 8, clock + PATTERN_DELAY)
        self.background.next_high = self.vram.read()

        self.background.low <<= 8
        self.background.high <<= 8
        self.background.palette_low = (self.background.palette & 1) * 0xFF
        self.background.palette_high = (self.background.palette >> 1 & 1) * 0xFF
        self.background.reload()
        self.scroll.next_column()

    def pass_background(self, tiles: int) -> None:
        """Unseen, only the first tile (for A12) and the last two (for the shifters) matter."""
        self.fetch_tile(self.ppu.clock)
        passed = max(tiles - 3, 0)
        column = (self.scroll.v & 0x1F) + passed
        self.scroll.v = (self.scroll.v & ~0x1F | column & 0x1F) ^ (column & 0x20) << 5
        for tile in range(1 + passed, tiles):
            self.fetch_tile(self.ppu.clock + tile * CLOCKS_PER_TILE)

    def draw_background(self, first: int, tiles: int) -> None:
        for tile in range(tiles):
            self.backdrop[first + tile & 31] = self.eight_pixels()
            self.fetch_tile(self.ppu.clock + tile * CLOCKS_PER_TILE)
        if not self.ppu.mask & SHOW_BACKGROUND:
            for tile in range(32):
                self.backdrop[tile] = 0
        elif not self.ppu.mask & SHOW_LEFT_BACKGROUND:
            self.backdrop[0] = 0
        if self.is_drawing():
            start = self.ppu.line * WIDTH
            for tile in range(first, first + tiles):
                self.picture.draw_eight(start + 8 * tile, self.backdrop[tile & 31])
            self.picture.fill_tint(start + 8 * first, 8 * tiles)

    def eight_pixels(self) -> int:
        """What the background's shifters are about to show, with 0 where it is transparent."""
        shift = 8 - (self.scroll.fine_x & 7)
        low = SPREAD[self.background.low >> shift & 0xFF]
        high = SPREAD[self.background.high >> shift & 0xFF]
        palettes = (
            SPREAD[self.background.palette_low & 0xFF] << 2
            | SPREAD[self.background.palette_high & 0xFF] << 3
            | (self.background.palette & 3) * SEVEN_PIXELS << 34
        )
        return low | high << 1 | palettes >> 4 * (8 - shift) & (low | high) * 0xC

    def draw_sprites(self, left: int, right: int) -> None:
        shown = left if self.ppu.mask & SHOW_LEFT_SPRITES else max(left, 8)
        cleared = False
        for unit in range(8 if self.is_drawing() else 1):
            if self.sprites.low[unit] | self.sprites.high[unit]:
                if not cleared:
                    for x in range(WIDTH):
                        self.covered[x] = 0
                    cleared = True
                start = left + (self.sprites.counters[unit] if self.sprites.counting else 0)
                for x in range(max(start, shown), min(start + 8, right)):
                    sprite = self.sprites.colour(unit, 7 - (x - start))
                    if sprite and not self.covered[x & 0xFF]:
                        self.draw_sprite_pixel(x & 0xFF, sprite, x - left)

    def draw_sprite_pixel(self, x: int, sprite: int, dots_ahead: int) -> None:
        self.covered[x] = 1
        background = self.backdrop[x >> 3] >> 4 * (x & 7) & 15
        if background and sprite & SPRITE0 and x != 255:
            hit_at = self.ppu.clock + dots_ahead * CLOCKS_PER_DOT + SPRITE0_DELAY
            self.ppu.sprite0_at = min(self.ppu.sprite0_at, hit_at)
        self.picture.draw(x, self.ppu.line, front_pixel(background, sprite))

    def advance_sprites(self, dots: int) -> None:
        for unit in range(8):
            waited = min(self.sprites.counters[unit], dots) if self.sprites.counting else 0
            self.sprites.counters[unit] = self.sprites.counters[unit] - waited
            shifts = min(dots - waited, 8)
            self.sprites.low[unit] = self.sprites.low[unit] << shifts & 0xFF
            self.sprites.high[unit] = self.sprites.high[unit] << shifts & 0xFF

    def search(self, first: int, end: int) -> None:
        """The OAM's part of these dots, two at a time. The last two are always done in full."""
        line = self.ppu.line
        dot = first
        while dot < end:
            if line != PRE_RENDER_LINE:
                dot += 2 * self.pass_over(dot, (end - dot >> 1) - 1)
            self.ppu.evaluate_sprites(dot, self.ppu.clock + (dot - first) * CLOCKS_PER_DOT)
            self.ppu.oam_output = self.oam.buffer
            self.ppu.evaluate_sprites(dot + 1, self.ppu.clock + (dot + 1 - first) * CLOCKS_PER_DOT)
            dot += 2

    def pass_over(self, dot: int, most: int) -> int:
        """Do up to so many pairs of dots in which the search finds nothing. Returns how many."""
        if dot == 1 and most >= 32:
            self.oam.begin_line()
            for index in range(32):
                self.oam.secondary[index] = 0xFF
            return 32
        if dot <= 65 or self.oam.bytes_to_copy:
            return 0
        if self.oam.search_done:
            if most:
                self.oam.address = (self.oam.address + 4 * most) & 0xFC
            return most
        if self.oam.secondary_full or self.oam.address & 3:
            return 0
        # Each Y passed over would be written to a slot that the next pair writes again.
        address = self.oam.address & 0xFF
        stop = min(address + 4 * most, 252)
        while address < stop and not self.oam.covers(self.oam.primary[address], self.ppu.line):
            address += 4
        pairs = address - (self.oam.address & 0xFF) >> 2
        self.oam.address = address
        return pairs

    # Dots 257-340

    def sprite_slots(self, dot: int, slots: int) -> int:
        first = (dot - 257) >> 3
        if first == 0:
            self.oam.secondary_address = 0
            self.scroll.copy_from_t(HORIZONTAL_BITS)
        if self.ppu.line == PRE_RENDER_LINE and dot <= 304 and dot + 8 * slots > 280:
            self.scroll.copy_from_t(VERTICAL_BITS)
        self.oam.address = 0
        self.sprites.has_sprite0 = self.oam.found_sprite0
        for slot in range(slots):
            self.fetch_sprite(first + slot & 7, self.ppu.clock + slot * CLOCKS_PER_TILE)
        self.ppu.oam_output = self.oam.buffer
        return 8 * slots

    def fetch_sprite(self, unit: int, clock: int) -> None:
        for index in range(4):
            self.sprites.take(unit, index, self.oam.read_secondary(), self.ppu.line)
            self.oam.advance_secondary()
        self.vram.drive(self.scroll.tile_address(), clock)
        pattern = self.sprites.pattern_address(unit)
        self.sprites.low[unit] = self.sprites.orient(unit, self.vram.memory.ppu_read(pattern))
        self.vram.select(pattern | 8, clock + PATTERN_DELAY)
        self.sprites.high[unit] = self.sprites.orient(unit, self.vram.read())

    def next_line_tiles(self, tiles: int) -> int:
        self.ppu.oam_output = self.oam.buffer = self.oam.secondary[0]
        for tile in range(tiles):
            self.fetch_tile(self.ppu.clock + tile * CLOCKS_PER_TILE)
        return 8 * tiles

    def line_end(self) -> int:
        self.ppu.oam_output = self.oam.buffer = self.oam.secondary[0]
        self.vram.select(self.scroll.tile_address(), self.ppu.clock)
        self.background.tile = self.vram.read()
        self.sprites.counting = True
        return 4
