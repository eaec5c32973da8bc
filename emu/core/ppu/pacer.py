"""Brings the PPU, which runs behind the CPU, up to a given clock.

Catching up covers time that has already passed, in which no register was touched. So a run of
dots can be done in any order that leaves the same state, and `leaps` has some faster ones.
"""

from typing import Annotated, final

from emu.core.part import UNSAVED, Part
from emu.core.ppu.leaps import Leaps
from emu.core.ppu.ppu import Ppu
from emu.core.timing import CLOCKS_PER_DOT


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
