"""Runs the PPU behind the CPU: how far it may lag, and how it catches up.

Catching up covers time that has already passed, in which no register was touched. So a run of
dots can be done in any order that leaves the same state, and `leaps` has some faster ones.
"""

from typing import Annotated, Final, final

from emu.core.part import UNSAVED, Part
from emu.core.ppu.leaps import Leaps
from emu.core.ppu.ppu import Ppu
from emu.core.timing import (
    CLOCKS_PER_DOT,
    DOTS_PER_LINE,
    LINES_PER_FRAME,
    PRE_RENDER_LINE,
    VBLANK_LINE,
    VISIBLE_LINES,
)

DOTS_PER_FRAME: Final = LINES_PER_FRAME * DOTS_PER_LINE
FIRST_SPRITE_PATTERN_DOT: Final = 261
A12_RISE_SPACING: Final = 16  # dots, at the least, between two rises that an MMC3 counts


@final
class Pacer(Part):
    ppu: Ppu
    leap: Leaps
    leaps: Annotated[bool, UNSAVED]
    leapt_dots: Annotated[int, UNSAVED]

    def __init__(self, ppu: Ppu) -> None:
        self.ppu = ppu
        self.leap = Leaps(ppu)

    def run_to(self, clock: int) -> None:
        """Do every half dot before this clock. If the PPU is already there, nothing happens."""
        while self.ppu.clock < clock:
            whole_dots = (clock - self.ppu.clock + 1) // CLOCKS_PER_DOT
            dots = self.leap.cover(whole_dots) if self.leaps and not self.ppu.late else 0
            self.leapt_dots += dots
            if dots == 0:
                self.ppu.step()

    def next_event(self) -> int:
        """A clock no later than the next thing that the CPU could notice without asking."""
        if self.ppu.line in (VBLANK_LINE, PRE_RENDER_LINE) and self.ppu.dot < 4:
            return 0  # the NMI line may have moved since it was sampled
        dots = min(self.dots_until(VBLANK_LINE, 1), self.dots_until(PRE_RENDER_LINE, 1))
        rises = self.ppu.vram.mapper.a12_rises_to_irq()
        if rises:
            dots = min(dots, self.dots_until_a12_rises(rises))
        # Less a dot that may be skipped, and a half that may be done.
        return self.ppu.clock + (dots - 2) * CLOCKS_PER_DOT

    def dots_until(self, line: int, dot: int) -> int:
        dots = (line - self.ppu.line) * DOTS_PER_LINE + dot - self.ppu.dot
        return dots if dots >= 0 else dots + DOTS_PER_FRAME

    def dots_until_a12_rises(self, rises: int) -> int:
        """A lower bound, counting only rises that follow a long enough low to clock an MMC3."""
        if self.ppu.pending or self.ppu.fetching != self.ppu.busy():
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
