"""Works out how long the PPU can be left behind, provided that nothing touches it.

Every answer is a lower bound: an early one costs time, but a late one would be a bug.
"""

from typing import Annotated, Final, final

from emu.core.part import UNSAVED, Part
from emu.core.ppu.ppu import Ppu
from emu.core.timing import (
    CLOCKS_PER_DOT,
    DOTS_PER_LINE,
    LINES_PER_FRAME,
    NEVER,
    PRE_RENDER_LINE,
    VBLANK_LINE,
    VISIBLE_LINES,
)

DOTS_PER_FRAME: Final = LINES_PER_FRAME * DOTS_PER_LINE
FIRST_SPRITE_PATTERN_DOT: Final = 261
A12_RISE_SPACING: Final = 16  # dots, at the least, between two rises that an MMC3 counts


@final
class Forecast(Part):
    ppu: Ppu
    starts: Annotated[bytearray, 256, UNSAVED]  # how many sprites have each Y

    def __init__(self, ppu: Ppu) -> None:
        self.ppu = ppu

    def next_event(self) -> int:
        """Returns a clock no later than the next thing that the CPU could notice without asking."""
        dots = self.dots_until_vblank_changes()
        rises = self.ppu.vram.mapper.a12_rises_to_irq()
        if rises:
            dots = min(dots, self.dots_until_a12_rises(rises))
        return self.clock_after(dots)

    def next_status_change(self) -> int:
        """Returns a clock no later than the PPU's next setting or clearing of a flag of $2002."""
        if self.ppu.has_pending_change():
            return 0
        dots = self.dots_until_vblank_changes()
        if self.ppu.fetching:
            dots = min(dots, self.dots_until_sprite_flags())
        return self.clock_after(dots)

    def clock_after(self, dots: int) -> int:
        # Less a dot that may be skipped, and a half that may be done.
        return self.ppu.clock + (dots - 2) * CLOCKS_PER_DOT

    def dots_until_vblank_changes(self) -> int:
        if self.ppu.line in (VBLANK_LINE, PRE_RENDER_LINE) and self.ppu.dot < 4:
            return 0  # it may have changed since it was sampled
        return min(self.dots_until(VBLANK_LINE, 1), self.dots_until(PRE_RENDER_LINE, 1))

    def dots_until_sprite_flags(self) -> int:
        """Returns a lower bound: a hit needs sprite 0's lines, and overflow a line of eight."""
        may_hit = self.ppu.sprite0_at == NEVER
        may_overflow = self.ppu.oam.overflow_at == NEVER
        # Between lines, and with OAM undisturbed, the coming searches follow from the Ys alone.
        if self.ppu.dot <= 320 or self.ppu.oam.address or self.ppu.oam.corrupt_row:
            return 0 if may_hit or may_overflow else DOTS_PER_FRAME
        if may_hit and self.ppu.sprites.has_sprite0:
            return 0
        for y in range(256):
            self.starts[y] = 0
        for sprite in range(64):
            y = self.ppu.oam.primary[4 * sprite]
            self.starts[y] = self.starts[y] + 1
        first = 0 if self.ppu.line == PRE_RENDER_LINE else self.ppu.line + 1
        height = self.ppu.oam.sprite_height
        sprites_on_line = 0
        for line in range(VISIBLE_LINES):
            sprites_on_line += self.starts[line] - (
                self.starts[line - height & 0xFF] if line >= height else 0
            )
            sprite0 = self.ppu.oam.covers(self.ppu.oam.primary[0], line)
            if line >= first and ((may_hit and sprite0) or (may_overflow and sprites_on_line >= 8)):
                return self.dots_until(line, 0)
        return DOTS_PER_FRAME

    def dots_until(self, line: int, dot: int) -> int:
        dots = (line - self.ppu.line) * DOTS_PER_LINE + dot - self.ppu.dot
        return dots if dots >= 0 else dots + DOTS_PER_FRAME

    def dots_until_a12_rises(self, rises: int) -> int:
        """Returns a lower bound, counting only rises after a long enough low to clock an MMC3."""
        if self.ppu.has_pending_change():
            return 0
        if not self.ppu.rendering:
            return DOTS_PER_FRAME  # only a register access can move A12
        if not self.ppu.fetching:
            return self.dots_until(PRE_RENDER_LINE, 0)
        idle = self.dots_until(VISIBLE_LINES, 0)  # the bus then shows `v`, which may be a rise
        if self.ppu.background.pattern_table:
            return min(idle, (rises - 1) * A12_RISE_SPACING)
        # A12 can be high only for sprite patterns, and 8 x 16 sprites each choose their table.
        lines = (rises - 1) // (1 if self.ppu.oam.sprite_height == 8 else 4)
        if self.ppu.dot > 320:
            lines += 1
        return min(idle, lines * DOTS_PER_LINE + FIRST_SPRITE_PATTERN_DOT - self.ppu.dot)
