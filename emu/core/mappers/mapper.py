"""Defines what the bus and the PPU ask of a cartridge board.

A mapper is its registers and one method, `map`, that fills the page tables from them. Reads of
ROM and RAM go through those tables and never reach the mapper.
"""

from typing import Annotated

from emu.core.memory import KIB, UNMAPPED, Memory
from emu.core.part import UNSAVED, Part
from emu.core.timing import NEVER


class Mapper(Part):
    memory: Memory
    irq_since: int  # the clock at which the board pulled the IRQ line, or NEVER

    # From the ROM's header.
    mirroring: Annotated[int, UNSAVED]
    submapper: Annotated[int, UNSAVED]
    battery: Annotated[bool, UNSAVED]

    watches_a12: Annotated[bool, UNSAVED]

    def __init__(self, memory: Memory, mirroring: int, submapper: int, battery: bool) -> None:
        self.memory = memory
        self.mirroring = mirroring
        self.submapper = submapper
        self.battery = battery
        self.irq_since = NEVER

    def power_on(self) -> None:
        """Sets the registers that do not start at zero."""

    def map(self) -> None:
        self.map_plain(0, 0)

    def map_plain(self, prg_bank: int, chr_bank: int) -> None:
        """Maps 32 KiB of PRG, 8 KiB of CHR, any RAM at $6000, and soldered mirroring."""
        self.memory.map_prg(0x8000, 32 * KIB, prg_bank)
        self.memory.map_prg_ram(0, True)
        self.memory.map_chr(0, 8 * KIB, chr_bank)
        self.memory.map_nametables(self.mirroring)

    def read(self, addr: int, open_bus: int) -> int:
        """Answers a read from $4020 up where no memory is mapped. It must have no side effects."""
        return open_bus

    def write(self, addr: int, value: int, cycle: int) -> None:
        """Takes a write from $4020 up where no RAM is mapped."""

    def affects_ppu(self, addr: int, value: int) -> bool:
        """Says whether the PPU must catch up before this write. Saying yes is always safe."""
        return True

    def bus_conflict(self, addr: int, value: int) -> int:
        """Returns what a simple board latches: its ROM drives the bus too, and a 0 beats a 1."""
        offset = self.memory.cpu_offset(addr)
        return value if offset == UNMAPPED else value & self.memory.data[offset]

    def a12_changed(self, high: bool, clock: int) -> None:
        """Takes an edge of A12, if `watches_a12`.

        The clock is the PPU's, which may lag far behind.
        """

    def a12_rises_to_irq(self) -> int:
        """Returns the fewest counted rises of A12 before the next IRQ, or 0 if none is coming."""
        return 0
