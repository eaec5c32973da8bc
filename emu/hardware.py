"""Names the console's dimensions for the harness, so that it keeps no copy of them.

These are no part of the public interface.
"""

from emu import cartridge
from emu.core import cpu, memory, stepper, timing
from emu.core.ppu import picture

WIDTH, HEIGHT = picture.WIDTH, timing.VISIBLE_LINES

DOTS_PER_CYCLE = timing.CLOCKS_PER_CYCLE // timing.CLOCKS_PER_DOT
DOTS_PER_LINE, LINES_PER_FRAME = timing.DOTS_PER_LINE, timing.LINES_PER_FRAME
POST_RENDER_LINE = timing.VISIBLE_LINES
VBLANK_LINE, PRE_RENDER_LINE = timing.VBLANK_LINE, timing.PRE_RENDER_LINE
FRAME_CYCLES = round(LINES_PER_FRAME * DOTS_PER_LINE / DOTS_PER_CYCLE)
VBLANK_CYCLES = (PRE_RENDER_LINE - VBLANK_LINE) * DOTS_PER_LINE // DOTS_PER_CYCLE
ALIGNMENTS = range(timing.CLOCKS_PER_DOT)

# The CPU's addresses.
INTERNAL_RAM = range(memory.RAM_SIZE)
STACK_PAGE = range(cpu.STACK, cpu.STACK + 0x100)
OAM_DMA = stepper.OAM_DMA
CARTRIDGE_RAM = range(0x6000, 0x8000)
PRG_ROM = range(0x8000, 0x10000)

HEADER_SIZE = cartridge.HEADER_SIZE  # of a ROM file
NOT_ROM = stepper.NOT_ROM  # the PRG offset of an instruction that is in RAM
