"""Arbitrates between the 2A03's DMA units: OAM (256 bytes to $2004) and DMC (one sample byte).

It decides who has the bus in each cycle that the CPU is halted; the bus makes the access.
Both units read only on get cycles, and the DMC wins when they want the same one.
"""

from enum import IntEnum, auto
from typing import final

from emu.core.apu.dmc import Dmc
from emu.core.part import Part
from emu.core.timing import is_get_cycle


class DmaAccess(IntEnum):
    WAIT = auto()  # a halt, dummy or alignment cycle
    DMC_READ = auto()
    OAM_READ = auto()
    OAM_WRITE = auto()


@final
class Dma(Part):
    dmc: Dmc
    # The DMC must hold the CPU through one get cycle to earn the next. Until then, stopping
    # the sample aborts the transfer (AccuracyCoin, Explicit and Implicit DMA Abort).
    dmc_ready: bool
    oam_active: bool
    oam_ready: bool  # its halt cycle has passed
    oam_source: int
    oam_byte: int
    oam_holds_byte: bool

    def __init__(self, dmc: Dmc) -> None:
        self.dmc = dmc

    def start_oam(self, page: int) -> None:
        self.oam_active = True
        self.oam_source = page << 8

    def halts_cpu(self) -> bool:
        return self.oam_active or self.dmc_ready or self.dmc.wants_sample()

    def arbitrate(self, cycle: int) -> int:
        access: int = DmaAccess.WAIT
        if not is_get_cycle(cycle):
            if self.oam_holds_byte:
                access = DmaAccess.OAM_WRITE
                self.oam_holds_byte = False
                self.oam_source = (self.oam_source + 1) & 0xFFFF
                self.oam_active = self.oam_source & 0xFF != 0
        elif self.dmc_ready:
            access = DmaAccess.DMC_READ
            self.dmc_ready = False
        else:
            self.dmc_ready = self.dmc.wants_sample()
            if self.oam_ready:
                access = DmaAccess.OAM_READ
                self.oam_holds_byte = True
        self.oam_ready = self.oam_active
        return access
