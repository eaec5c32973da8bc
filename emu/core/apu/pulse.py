"""Models a pulse channel ($4000-$4003, $4004-$4007): a square wave of four widths, with a sweep."""

from typing import Final, final

from emu.core.apu.units import Envelope, Length
from emu.core.part import Part
from emu.core.timing import NEVER

DUTIES: Final = (0b0000_0010, 0b0000_0110, 0b0001_1110, 0b1111_1001)  # step 0 is bit 0


@final
class Pulse(Part):
    length: Length
    envelope: Envelope
    duty: int
    period: int  # in pairs of cycles, less one
    timer: int  # cycles until the next step
    step: int

    sweep: int  # the register: enable, period (3 bits), negate, shift (3 bits)
    sweep_divider: int
    sweep_restart: bool
    sweep_borrow: int  # the first channel's adder lacks a carry in, so it subtracts one more

    def __init__(self, sweep_borrow: int) -> None:
        self.length = Length()
        self.envelope = Envelope()
        self.sweep_borrow = sweep_borrow
        self.timer = 2

    def write(self, register: int, value: int) -> None:
        match register:
            case 0:
                self.duty = value >> 6
                self.length.next_halted = value & 0x20 != 0
                self.envelope.write(value)
            case 1:
                self.sweep = value
                self.sweep_restart = True
            case 2:
                self.period = self.period & 0x700 | value
            case _:
                self.period = self.period & 0xFF | (value & 7) << 8
                self.length.load(value)
                self.envelope.restart = True
                self.step = 0

    def sweep_target(self) -> int:
        change = self.period >> (self.sweep & 7)
        if self.sweep & 0x08:
            return max(self.period - change - self.sweep_borrow, 0)
        return self.period + change

    def out_of_range(self) -> bool:
        """Says whether the period mutes the channel, as it can even while the sweep is off."""
        return self.period < 8 or self.sweep_target() > 0x7FF

    def clock_half_frame(self) -> None:
        self.length.clock()
        sweeping = self.sweep & 0x80 != 0 and self.sweep & 7 != 0
        if self.sweep_divider == 0 and sweeping and not self.out_of_range():
            self.period = self.sweep_target()
        if self.sweep_divider == 0 or self.sweep_restart:
            self.sweep_divider = self.sweep >> 4 & 7
            self.sweep_restart = False
        else:
            self.sweep_divider -= 1

    def volume(self) -> int:
        return 0 if self.length.count == 0 or self.out_of_range() else self.envelope.volume()

    def output(self) -> int:
        return self.volume() if DUTIES[self.duty & 3] >> (self.step & 7) & 1 else 0

    def cycles_until_change(self) -> int:
        """Returns the cycles for which the output certainly stays as it is."""
        return self.timer if self.volume() else NEVER

    def run(self, cycles: int) -> None:
        self.timer -= cycles
        if self.timer <= 0:
            period = ((self.period & 0x7FF) + 1) * 2
            steps = 1 if -self.timer < period else -self.timer // period + 1
            self.timer += steps * period
            self.step = (self.step + steps) & 7
