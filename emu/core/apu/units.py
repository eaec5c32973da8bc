"""Models the length counter and the envelope, which several channels share."""

from typing import Final, final

from emu.core.part import Part

# fmt: off
LENGTHS: Final = (
    10, 254, 20, 2, 40, 4, 80, 6, 160, 8, 60, 10, 14, 12, 26, 14,
    12, 16, 24, 18, 48, 20, 96, 22, 192, 24, 72, 26, 16, 28, 32, 30,
)
# fmt: on


@final
class Length(Part):
    """Silences its channel after a number of half frames.

    Writes land a cycle later, behind any clock in that cycle: a halt then comes too late, and a
    reload is lost if the counter was still running (blargg_apu_2005, 10 and 11).
    """

    enabled: bool
    count: int
    halted: bool
    next_count: int  # 0 when there is no reload
    next_halted: bool

    def enable(self, enabled: bool) -> None:
        self.enabled = enabled
        if not enabled:
            self.count = 0

    def load(self, value: int) -> None:
        if self.enabled:
            self.next_count = LENGTHS[value >> 3 & 31]

    def clock(self) -> None:
        if self.count and not self.halted:
            self.count -= 1
            self.next_count = 0

    def apply_write(self) -> None:
        self.halted = self.next_halted
        if self.next_count:
            self.count = self.next_count
            self.next_count = 0


@final
class Envelope(Part):
    """Gives a constant volume, or one that falls from 15 by a step every few quarter frames."""

    setting: int  # the volume, or the period of the fall
    constant: bool
    loops: bool
    restart: bool
    divider: int
    level: int

    def write(self, value: int) -> None:
        self.setting = value & 15
        self.constant = value & 0x10 != 0
        self.loops = value & 0x20 != 0

    def clock(self) -> None:
        if self.restart:
            self.restart = False
            self.level = 15
            self.divider = self.setting
        elif self.divider:
            self.divider -= 1
        else:
            self.divider = self.setting
            if self.level or self.loops:
                self.level = (self.level - 1) & 15

    def volume(self) -> int:
        return (self.setting if self.constant else self.level) & 15
