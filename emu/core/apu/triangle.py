"""Models the triangle channel ($4008-$400B): 32 steps at one volume. Silenced, it holds still."""

from typing import final

from emu.core.apu.units import Length
from emu.core.part import Part
from emu.core.timing import NEVER


@final
class Triangle(Part):
    length: Length
    period: int  # in cycles, less one
    timer: int  # cycles until the next step
    step: int
    # A second, finer length counter, in quarter frames.
    linear: int
    linear_setting: int
    linear_restart: bool

    def __init__(self) -> None:
        self.length = Length()
        self.timer = 1

    def write(self, register: int, value: int) -> None:
        match register:
            case 0:
                self.length.next_halted = value & 0x80 != 0
                self.linear_setting = value & 0x7F
            case 2:
                self.period = self.period & 0x700 | value
            case 3:
                self.period = self.period & 0xFF | (value & 7) << 8
                self.length.load(value)
                self.linear_restart = True

    def clock_quarter_frame(self) -> None:
        if self.linear_restart:
            self.linear = self.linear_setting
        elif self.linear:
            self.linear -= 1
        if not self.length.halted:
            self.linear_restart = False

    def running(self) -> bool:
        return self.length.count != 0 and self.linear != 0

    def ultrasonic(self) -> bool:
        """Says whether the period is 0 or 1, games' way to silence: only the mean is heard."""
        return self.period < 2

    def output(self) -> int:
        if self.running() and self.ultrasonic():
            return 7
        return self.step & 15 if self.step & 16 else 15 - (self.step & 15)

    def cycles_until_change(self) -> int:
        return self.timer if self.running() and not self.ultrasonic() else NEVER

    def run(self, cycles: int) -> None:
        self.timer -= cycles
        if self.timer <= 0:
            period = (self.period & 0x7FF) + 1
            steps = 1 if -self.timer < period else -self.timer // period + 1
            self.timer += steps * period
            if self.running():
                self.step = (self.step + steps) & 31
