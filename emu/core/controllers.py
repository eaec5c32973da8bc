"""Models two standard pads, as an NES (not a Famicom) reads them at $4016 and $4017.

Each pad is a shift register that follows its buttons while the strobe is high.
"""

from typing import Annotated, final

from emu.core.part import Part
from emu.core.timing import is_get_cycle


@final
class Controllers(Part):
    buttons: Annotated[bytearray, 2]
    shifters: Annotated[bytearray, 2]
    outputs: Annotated[bytearray, 2]
    read_at: Annotated[list[int], 2]  # the cycle of each port's latest read
    strobe_written: bool
    strobe: bool

    def write(self, value: int) -> None:
        self.strobe_written = value & 1 != 0

    def has_pending_change(self) -> bool:
        return self.strobe != self.strobe_written

    def end_cycle(self, cycle: int) -> None:
        """Moves the strobe pin, only as a get cycle ends (AccuracyCoin, Controller Strobing)."""
        if self.has_pending_change() and is_get_cycle(cycle):
            self.strobe = self.strobe_written
            self.shifters[0] = self.buttons[0]
            self.shifters[1] = self.buttons[1]

    def peek(self, port: int) -> int:
        return (self.buttons[port] if self.strobe else self.shifters[port]) & 1

    def read(self, port: int, cycle: int) -> int:
        # The clock line stays low through back-to-back reads, so they count as one. A DMC fetch
        # splits such a run in two, and the game loses a button (dma_4016_read).
        if cycle != self.read_at[port] + 1:
            self.outputs[port] = self.peek(port)
            self.shifters[port] = self.shifters[port] >> 1 | 0x80  # ones follow the buttons
        self.read_at[port] = cycle
        return self.outputs[port] & 1
