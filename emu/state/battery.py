"""Reads and writes the memory that outlives the power: battery-backed RAM, or flashed PRG."""

from typing import cast

from emu.cartridge import Cartridge
from emu.core.machine import Machine
from emu.core.mappers import MAPPERS
from emu.core.mappers.flash import MAX_SECTORS, SECTOR_SIZE, FlashBoard
from emu.core.memory import KIB, PRG_RAM_START
from emu.state.format import Block


class Battery:
    def __init__(self, machine: Machine, cartridge: Cartridge) -> None:
        memory = machine.memory
        block = memoryview(memory.data)
        self._machine = machine  # `_rewritten` is a view into its mapper
        self._rom = cartridge.prg
        self._rewritten = bytearray()
        if issubclass(MAPPERS[cartridge.mapper], FlashBoard):
            self._rewritten = cast(FlashBoard, machine.mapper).rewritten
            self._memory = block[memory.prg_start :][
                : min(len(self._rom), MAX_SECTORS * SECTOR_SIZE)
            ]
        else:
            # Where only one of two RAM chips has the battery, as on SOROM, it is the second.
            ram = block[PRG_RAM_START:][: cartridge.prg_ram_size]
            self._memory = ram[-cartridge.prg_nvram_size :] if cartridge.prg_nvram_size else ram
        if not cartridge.battery:
            self._memory = block[:0]

    def read(self) -> bytes:
        return bytes(self._memory)

    def write(self, data: bytes) -> None:
        size = len(self._memory)
        # iNES cannot say that a board has only 8 KiB, so ours may have more than a save expects.
        first_bank = len(data) == 8 * KIB < size and not self._rewritten
        if len(data) != size and not first_bank:
            keeps = f"keeps {size}" if size else "has no battery"
            raise ValueError(f"the save has {len(data)} bytes, but this cartridge {keeps}")
        self._memory[: len(data)] = data
        for sector in range(len(self._rewritten)):
            self._rewritten[sector] = bytes(self._memory[_span(sector)]) != self._original(sector)

    # A saved state holds only the flash sectors that differ from the ROM file.

    def rewritten_sectors(self) -> bytes:
        return b"".join([self._memory[_span(sector)] for sector in _marked(self._rewritten)])

    def size_of_sectors(self, rewritten: Block) -> int:
        return sum(len(self._memory[_span(sector)]) for sector in _marked(rewritten))

    def restore_sectors(self, rewritten: Block, sectors: Block) -> None:
        """Restores flash. Call it before the mapper's record of rewritten sectors is replaced."""
        for sector in _marked(self._rewritten):
            self._memory[_span(sector)] = self._original(sector)
        for sector in _marked(rewritten):
            size = len(self._memory[_span(sector)])
            self._memory[_span(sector)], sectors = sectors[:size], sectors[size:]

    def _original(self, sector: int) -> bytes:
        return self._rom[_span(sector)][: len(self._memory[_span(sector)])]


def _span(sector: int) -> slice:
    return slice(sector * SECTOR_SIZE, (sector + 1) * SECTOR_SIZE)


def _marked(rewritten: Block | bytearray) -> list[int]:
    return [sector for sector, marked in enumerate(rewritten) if marked]
