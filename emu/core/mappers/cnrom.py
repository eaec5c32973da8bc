"""Models mapper 3, CNROM: 8 KiB of CHR, switched."""

from typing import final

from emu.core.mappers.latch import Latch


@final
class Cnrom(Latch):
    def map(self) -> None:
        self.map_plain(0, self.value)
