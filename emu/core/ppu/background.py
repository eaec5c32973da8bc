"""Models the background: four fetches a tile, feeding shift registers two tiles ahead of the beam.

The shifters stand still while rendering is off, and show their stale bits when it resumes.
"""

from typing import final

from emu.core.part import Part
from emu.core.ppu.scroll import Scroll, attribute_address, pick_palette, tile_address
from emu.core.ppu.vram import Vram


@final
class Background(Part):
    scroll: Scroll
    vram: Vram
    pattern_table: int  # $0000 or $1000

    # The tile being fetched.
    tile: int
    next_palette: int
    next_low: int
    next_high: int

    # Two bit planes of 16 pixels, and two of 8 for the palette, fed from `palette`.
    low: int
    high: int
    palette: int
    palette_low: int
    palette_high: int

    def __init__(self, scroll: Scroll, vram: Vram) -> None:
        self.scroll = scroll
        self.vram = vram

    def pattern_address(self) -> int:
        return self.pattern_table | self.tile << 4 | self.scroll.fine_y()

    def fetch(self, dot: int, clock: int) -> None:
        phase = (dot - 1) & 7
        if phase < 2:
            self.fetch_tile(dot, clock)
        elif phase < 4:
            attribute = self.vram.fetch(attribute_address(self.scroll.v), dot, clock)
            if phase == 3:
                self.next_palette = pick_palette(self.scroll.v, attribute)
        elif phase < 6:
            plane = self.vram.fetch(self.pattern_address(), dot, clock)
            if phase == 5:
                self.next_low = plane
        else:
            plane = self.vram.fetch(self.pattern_address() | 8, dot, clock)
            if phase == 7:
                self.next_high = plane

    def fetch_tile(self, dot: int, clock: int) -> None:
        tile = self.vram.fetch(tile_address(self.scroll.v), dot, clock)
        if dot & 1 == 0:
            self.tile = tile

    def shift(self) -> None:
        # The high plane shifts in ones, seen if a reload is missed (AccuracyCoin, BG Serial In).
        self.low = self.low << 1 & 0xFFFF
        self.high = self.high << 1 & 0xFFFF | 1
        self.palette_low = self.palette_low << 1 & 0xFF | self.palette & 1
        self.palette_high = self.palette_high << 1 & 0xFF | self.palette >> 1 & 1

    def reload(self) -> None:
        self.low = self.low & 0xFF00 | self.next_low
        self.high = self.high & 0xFF00 | self.next_high
        self.palette = self.next_palette

    def pixel(self) -> int:
        """Returns an index into palette RAM, or 0 where the background is transparent."""
        bit = 7 - (self.scroll.fine_x & 7)
        colour = (self.high >> bit + 8 & 1) << 1 | self.low >> bit + 8 & 1
        if colour == 0:
            return 0
        return (self.palette_high >> bit & 1) << 3 | (self.palette_low >> bit & 1) << 2 | colour
