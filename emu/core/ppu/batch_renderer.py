"""Runs many dots at once, as a shortcut. To learn how the PPU works, read `ppu` instead.

Each starts from whatever the registers hold and leaves every one of them, down to the bus
latch, as the dots would have. tests/emu/test_shortcuts.py compares the two. Anything unusual,
such as a delayed write or a change of the vblank flag, is left to the dots.
"""

from typing import Final, final

from emu.core.part import Part
from emu.core.ppu.background import Background
from emu.core.ppu.forecast import Forecast
from emu.core.ppu.oam import Oam
from emu.core.ppu.painter import TilePainter
from emu.core.ppu.picture import WIDTH
from emu.core.ppu.ppu import Ppu
from emu.core.ppu.scroll import (
    HORIZONTAL_BITS,
    VERTICAL_BITS,
    Scroll,
    attribute_address,
    next_column,
    pick_palette,
    tile_address,
)
from emu.core.ppu.sprites import Sprites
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


@final
class BatchRenderer(Part):
    ppu: Ppu
    scroll: Scroll
    vram: Vram
    oam: Oam
    background: Background
    sprites: Sprites
    painter: TilePainter
    forecast: Forecast

    def __init__(self, ppu: Ppu) -> None:
        self.ppu = ppu
        self.scroll = ppu.scroll
        self.vram = ppu.vram
        self.oam = ppu.oam
        self.background = ppu.background
        self.sprites = ppu.sprites
        self.painter = TilePainter(ppu)
        self.forecast = Forecast(ppu)

    def run_dots(self, most: int) -> int:
        """Runs up to so many dots, from the start of one. Returns how many it ran."""
        dot = self.ppu.dot
        if most < 2 or self.ppu.has_pending_change() or self.ppu.skipped_dot:
            return 0
        if dot <= 1 and self.ppu.line in (VBLANK_LINE, PRE_RENDER_LINE):
            return 0
        if dot == 321 and self.ppu.fetching:
            dots = self.skip_undrawn_lines(most)
            if dots:
                return dots
        if not self.ppu.fetching:
            dots = self.blank_dots(dot, min(most, DOTS_PER_LINE - dot))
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

    def blank_dots(self, dot: int, dots: int) -> int:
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
            self.painter.paint_blank(x, pixels)
        if dot <= 339 < dot + dots:
            self.sprites.counting = False
        return dots

    def skip_undrawn_lines(self, most: int) -> int:
        """Skips undrawn lines that set no flag, since each leaves nothing but its step of `v`.

        One whole line must follow, to refill the shifters and the sprite units.
        """
        line = self.ppu.line
        lines = min(most // DOTS_PER_LINE, VISIBLE_LINES - 1 - line) - 1
        if lines < 1 or self.ppu.picture.drawing or self.vram.mapper.watches_a12:
            return 0
        if self.oam.address or self.oam.corrupt_row:
            return 0
        lines = min(lines, self.forecast.dots_until_sprite_flags() // DOTS_PER_LINE - 1)
        if lines < 1:
            return 0
        for _ in range(lines):
            self.scroll.next_line()
        self.scroll.copy_from_t(HORIZONTAL_BITS)
        self.ppu.line += lines
        self.ppu.clock += lines * DOTS_PER_LINE * CLOCKS_PER_DOT
        return lines * DOTS_PER_LINE

    # Dots 1-256

    def visible_tiles(self, dot: int, tiles: int) -> int:
        first = dot >> 3 & 31
        self.search(dot, dot + 8 * tiles)
        self.painter.paint_tiles(first, tiles)
        self.advance_background(tiles)
        self.advance_sprites(8 * tiles)
        if first + tiles == 32:
            self.scroll.next_line()
        return 8 * tiles

    def fetch_tile(self, clock: int) -> None:
        """Runs eight dots of the background's fetches and shifts."""
        self.vram.drive(tile_address(self.scroll.v), clock)
        self.background.tile = self.vram.memory.ppu_read(tile_address(self.scroll.v))
        attribute = self.vram.memory.ppu_read(attribute_address(self.scroll.v))
        self.background.next_palette = pick_palette(self.scroll.v, attribute)
        pattern = self.background.pattern_address()
        self.background.next_low = self.vram.memory.ppu_read(pattern)
        self.vram.select(pattern | 8, clock + PATTERN_DELAY)
        self.background.next_high = self.vram.read()

        self.background.low <<= 8
        self.background.high <<= 8
        self.background.palette_low = (self.background.palette & 1) * 0xFF
        self.background.palette_high = (self.background.palette >> 1 & 1) * 0xFF
        self.background.reload()
        self.scroll.v = next_column(self.scroll.v)

    def advance_background(self, tiles: int) -> None:
        """Fetches only the first tile (for A12) and the last two (for the shifters)."""
        self.fetch_tile(self.ppu.clock)
        passed = max(tiles - 3, 0)
        column = (self.scroll.v & 0x1F) + passed
        self.scroll.v = (self.scroll.v & ~0x1F | column & 0x1F) ^ (column & 0x20) << 5
        for tile in range(1 + passed, tiles):
            self.fetch_tile(self.ppu.clock + tile * CLOCKS_PER_TILE)

    def advance_sprites(self, dots: int) -> None:
        for unit in range(8):
            waited = min(self.sprites.counters[unit], dots) if self.sprites.counting else 0
            self.sprites.counters[unit] = self.sprites.counters[unit] - waited
            shifts = min(dots - waited, 8)
            self.sprites.low[unit] = self.sprites.low[unit] << shifts & 0xFF
            self.sprites.high[unit] = self.sprites.high[unit] << shifts & 0xFF

    def search(self, first: int, end: int) -> None:
        """Runs the OAM's part of these dots, two at a time. The last two are always run in full."""
        line = self.ppu.line
        dot = first
        while dot < end:
            if line != PRE_RENDER_LINE:
                dot += 2 * self.search_in_bulk(dot, (end - dot >> 1) - 1)
            self.ppu.evaluate_sprites(dot, self.ppu.clock + (dot - first) * CLOCKS_PER_DOT)
            self.ppu.oam_output = self.oam.buffer
            self.ppu.evaluate_sprites(dot + 1, self.ppu.clock + (dot + 1 - first) * CLOCKS_PER_DOT)
            dot += 2

    def search_in_bulk(self, dot: int, most: int) -> int:
        """Runs up to so many pairs of dots, short of the search's odd cases. Returns how many."""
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
        slot = self.oam.secondary_address & 31
        pairs = 0
        while pairs < most and address < 252:
            if not self.oam.covers(self.oam.primary[address], self.ppu.line):
                pairs += 1
            elif pairs + 4 <= most and slot < 28:
                for index in range(4):
                    self.oam.secondary[slot + index] = self.oam.primary[address + index]
                slot += 4
                pairs += 4
            else:
                break
            address += 4
        self.oam.address = address
        self.oam.secondary_address = slot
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
            self.sprites.load_oam_byte(unit, index, self.oam.read_secondary(), self.ppu.line)
            self.oam.advance_secondary()
        self.vram.drive(tile_address(self.scroll.v), clock)
        pattern = self.sprites.pattern_address(unit)
        self.sprites.low[unit] = self.sprites.flipped_plane(
            unit, self.vram.memory.ppu_read(pattern)
        )
        self.vram.select(pattern | 8, clock + PATTERN_DELAY)
        self.sprites.high[unit] = self.sprites.flipped_plane(unit, self.vram.read())

    def next_line_tiles(self, tiles: int) -> int:
        self.ppu.oam_output = self.oam.buffer = self.oam.secondary[0]
        for tile in range(tiles):
            self.fetch_tile(self.ppu.clock + tile * CLOCKS_PER_TILE)
        return 8 * tiles

    def line_end(self) -> int:
        self.ppu.oam_output = self.oam.buffer = self.oam.secondary[0]
        self.vram.select(tile_address(self.scroll.v), self.ppu.clock)
        self.background.tile = self.vram.read()
        self.sprites.counting = True
        return 4
