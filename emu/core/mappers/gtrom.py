"""Models mapper 111, GTROM: 32 KiB banks of flash PRG, and two sets of tiles and of nametables.

Both sets are in its 32 KiB of video RAM. Not modelled: its two LEDs, and that a read of the
register loads it from the open bus.
"""

from typing import final

from emu.core.mappers.flash import FlashBoard
from emu.core.memory import KIB


@final
class Gtrom(FlashBoard):
    value: int  # LEDs (2 bits), nametables (1), tiles (1), PRG bank (4)

    def write(self, addr: int, value: int, cycle: int) -> None:
        if addr >= 0x8000:
            self.write_flash((self.value & 15) << 15 | addr & 0x7FFF, value)
        elif addr & 0x1000:  # $5000-$5FFF and $7000-$7FFF
            self.value = value
            self.map()

    def map(self) -> None:
        self.memory.map_prg(0x8000, 32 * KIB, self.value & 15)
        self.hide_prg_behind_id()
        self.memory.map_chr(0x0000, 8 * KIB, self.value >> 4 & 1)
        self.memory.map_chr(0x2000, 8 * KIB, 2 | self.value >> 5 & 1)
