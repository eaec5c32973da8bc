"""Models mapper 0, NROM: 16 or 32 KiB of PRG and 8 KiB of CHR, with nothing to switch."""

from typing import final

from emu.core.mappers.mapper import Mapper


@final
class Nrom(Mapper):
    def affects_ppu(self, addr: int, value: int) -> bool:
        return False
