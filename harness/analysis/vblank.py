"""When in the frame a write to the PPU came."""

from emu import Event
from emu.hardware import (
    DOTS_PER_CYCLE,
    DOTS_PER_LINE,
    LINES_PER_FRAME,
    POST_RENDER_LINE,
    PRE_RENDER_LINE,
    VBLANK_LINE,
)

OAM_DMA, OAM_DMA_CYCLES = 0x4014, 514
UPLOADS = {0x2004: "OAM", 0x2007: "VRAM", OAM_DMA: "OAM"}


def vblank_used(write: Event) -> int:
    """The cycles from the start of vblank to the end of a write; 0 if it needs no vblank.

    The scroll and control registers may be written in mid-frame on purpose. Data may not.
    """
    line = write.value // DOTS_PER_LINE
    in_vblank = VBLANK_LINE <= line < PRE_RENDER_LINE
    if line == POST_RENDER_LINE or not (in_vblank or write.address in UPLOADS):
        return 0
    dots = (write.value - VBLANK_LINE * DOTS_PER_LINE) % (LINES_PER_FRAME * DOTS_PER_LINE)
    return dots // DOTS_PER_CYCLE + OAM_DMA_CYCLES * (write.address == OAM_DMA)
