"""Holds every clock ratio of the NTSC console, in one place.

A `clock` is a tick of the master crystal, a `cycle` is the CPU's and a `dot` is the PPU's.
"""

from typing import Final

MASTER_HZ: Final = 236_250_000 / 11
CLOCKS_PER_CYCLE: Final = 12
CLOCKS_PER_DOT: Final = 4
CLOCKS_PER_HALF_DOT: Final = CLOCKS_PER_DOT // 2

# Instants within a CPU cycle, in clocks from the rise of M2, where the bus access begins.
# When the CPU and the PPU act on the same clock, the CPU goes first.
DATA_VALID: Final = 2  # until now a write still shows the bus's previous value
NMI_SAMPLE: Final = 4
ACCESS_END: Final = 7  # M2 falls
IRQ_SAMPLE: Final = 7

DOTS_PER_LINE: Final = 341
VISIBLE_LINES: Final = 240
VBLANK_LINE: Final = 241
PRE_RENDER_LINE: Final = 261
LINES_PER_FRAME: Final = 262

# Every other rendered frame is a dot short.
FRAME_RATE: Final = MASTER_HZ / CLOCKS_PER_DOT / (DOTS_PER_LINE * LINES_PER_FRAME - 0.5)

SAMPLE_RATE: Final = 48_000  # of the sound that we hand over

NEVER: Final = 1 << 62  # a time that no run reaches


def is_get_cycle(cycle: int) -> bool:
    """Says whether this is the first half of an APU cycle, when DMA reads.

    It writes in the other.
    """
    return cycle & 1 == 0


def next_get_cycle(cycle: int) -> int:
    """Returns the first get cycle after this one."""
    return (cycle + 2) & ~1
