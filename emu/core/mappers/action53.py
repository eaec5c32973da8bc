"""Models mapper 28, Action 53: a multicart whose games see NROM, CNROM, UNROM, BNROM or AOROM.

$5000 selects one of four registers, and a write to ROM sets it.
"""

from typing import final

from emu.core.mappers.mapper import Mapper
from emu.core.mappers.mmc1 import MMC1_MIRRORING
from emu.core.memory import KIB


@final
class Action53(Mapper):
    select: int
    chr_bank: int
    inner_bank: int
    mode: int  # the game's size (2 bits), PRG mode (2) and mirroring (2)
    outer_bank: int  # in units of 32 KiB

    def power_on(self) -> None:
        self.outer_bank = self.memory.last_prg_bank(32 * KIB) & 0xFF  # where the menu is

    def write(self, addr: int, value: int, cycle: int) -> None:
        if addr & 0xF000 == 0x5000:
            self.select = value & 0x81
        elif addr >= 0x8000:
            match self.select:
                case 0x00:
                    self.chr_bank = value & 3
                case 0x01:
                    self.inner_bank = value & 15
                case 0x80:
                    self.mode = value & 0x3F
                case _:
                    self.outer_bank = value
            if self.select < 0x80 and self.mode & 2 == 0:  # an AOROM game picks its nametable
                self.mode = self.mode & ~1 | value >> 4 & 1
            self.map()

    def map(self) -> None:
        self.map_plain(0, self.chr_bank)
        self.memory.map_nametables(MMC1_MIRRORING[self.mode & 3])
        for half in range(2):
            self.memory.map_prg(0x8000 + half * 16 * KIB, 16 * KIB, self.prg_bank(half))

    def prg_bank(self, half: int) -> int:
        outer = self.outer_bank << 1 | half
        prg_mode = self.mode >> 2 & 3
        if prg_mode == 2 + half:  # the fixed half
            return outer
        inner = self.inner_bank if prg_mode >= 2 else self.inner_bank << 1 | half
        inner_bits = (2 << (self.mode >> 4 & 3)) - 1
        return outer & ~inner_bits | inner & inner_bits
