"""Bitmaps and buffers for watching a run, so that Python is entered once a batch.

Nothing here is part of the console or of a saved state, and unused it costs nothing.
"""

from typing import Annotated, Final, final

from emu.core.part import UNSAVED, Part

# What to do before the instruction at an address runs.
STOP: Final = 1
RECORD: Final = 2

MAX_VISITS: Final = 1024
MAX_ACCESSES: Final = 4096  # far more than one instruction makes, DMA included


@final
class Observer(Part):
    marks: Annotated[bytearray, 0x10000, UNSAVED]
    marking: Annotated[bool, UNSAVED]  # whether any mark is set

    visit_count: Annotated[int, UNSAVED]
    visit_cycles: Annotated[list[int], MAX_VISITS, UNSAVED]
    visit_registers: Annotated[list[int], MAX_VISITS, UNSAVED]  # bytes: PC (two), A, X, Y, S, P

    tracing: Annotated[bool, UNSAVED]
    access_count: Annotated[int, UNSAVED]
    accesses: Annotated[list[int], MAX_ACCESSES, UNSAVED]  # bytes: address (two), value, written

    def record_visit(self, cycle: int, registers: int) -> None:
        if self.visit_count < MAX_VISITS:
            self.visit_cycles[self.visit_count] = cycle
            self.visit_registers[self.visit_count] = registers
            self.visit_count += 1

    def record_access(self, addr: int, value: int, written: bool) -> None:
        if self.tracing and self.access_count < MAX_ACCESSES:
            self.accesses[self.access_count] = addr << 16 | value << 8 | written
            self.access_count += 1

    def nearly_full(self) -> bool:
        return self.visit_count == MAX_VISITS or self.access_count > MAX_ACCESSES // 2
