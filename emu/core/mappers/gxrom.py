"""Models mapper 66, GxROM: 32 KiB of PRG and 8 KiB of CHR, both switched."""

from typing import final

from emu.core.mappers.latch import Latch


@final
class Gxrom(Latch):
    def has_conflicts(self) -> bool:
        return True  # no board of this number was made without them

    def map(self) -> None:
        self.map_plain(self.value >> 4, self.value & 15)
