"""Brings the PPU, which runs behind the CPU, up to a given clock.

Catching up covers time that has already passed, in which no register was touched. So a run of
dots can be done in any order that leaves the same state, and `batch_renderer` has some faster ones.
"""

from typing import Annotated, final

from emu.core.part import UNSAVED, Part
from emu.core.ppu.batch_renderer import BatchRenderer
from emu.core.ppu.ppu import Ppu
from emu.core.timing import CLOCKS_PER_DOT


@final
class PpuCatchUp(Part):
    ppu: Ppu
    batch_renderer: BatchRenderer
    batching: Annotated[bool, UNSAVED]
    batched_dots: Annotated[int, UNSAVED]

    def __init__(self, ppu: Ppu) -> None:
        self.ppu = ppu
        self.batch_renderer = BatchRenderer(ppu)

    def run_to(self, clock: int) -> None:
        """Runs every half dot before this clock. If the PPU is already there, nothing happens."""
        while self.ppu.clock < clock:
            whole_dots = (clock - self.ppu.clock + 1) // CLOCKS_PER_DOT
            dots = (
                self.batch_renderer.run_dots(whole_dots)
                if self.batching and not self.ppu.late
                else 0
            )
            self.batched_dots += dots
            if dots == 0:
                self.ppu.step()
