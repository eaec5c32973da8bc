"""Measures each frame's work, its use of vblank, and whether it lagged."""

from collections.abc import Iterable
from typing import NamedTuple

from emu import Event, EventKind
from emu.hardware import (
    DOTS_PER_CYCLE,
    DOTS_PER_LINE,
    LINES_PER_FRAME,
    OAM_DMA,
    POST_RENDER_LINE,
    PRE_RENDER_LINE,
    VBLANK_LINE,
)
from harness.analysis.play_frames import PlayFrames
from harness.run import Frame, Probe, Run

OAM_DMA_CYCLES = 514
UPLOADS = {0x2004: "OAM", 0x2007: "VRAM", OAM_DMA: "OAM"}


class Worst(NamedTuple):
    cycles: int = 0
    frame: int | None = None
    movie: str | None = None
    """Which, in figures for several."""

    def or_worse(self, cycles: int, frame: int) -> "Worst":
        return Worst(cycles, frame) if cycles > self.cycles else self


class FrameCosts(Probe):
    """Counts only the frames of play in all but `vblank` and `outside`."""

    def __init__(self, run: Run, with_vblank: bool = True) -> None:
        self.kinds = run.update_kinds | ({EventKind.PPU_WRITE} if with_vblank else set())
        self.frames = self.frames_in_play = self.cycles_in_play = 0
        self.busiest = self.vblank = self.outside = Worst()
        self.lag_frames: list[int] = []
        self._has_updated = run.has_updated
        self.play = PlayFrames[bool](run)

    def on_frame(self, frame: Frame) -> None:
        writes = (event for event in frame.events if event.kind == EventKind.PPU_WRITE)
        self.vblank = self.vblank.or_worse(max(map(vblank_used, writes), default=0), frame.number)
        self.frames += 1
        self._count(self.play.add(frame, self._has_updated(frame)))

    def finish(self) -> None:
        self._count(self.play.finish())

    def _count(self, judged: Iterable[tuple[Frame, bool, bool]]) -> None:
        for frame, updated, is_play in judged:
            if not is_play:
                self.outside = self.outside.or_worse(frame.work, frame.number)
                continue
            self.frames_in_play += 1
            self.cycles_in_play += frame.work
            self.busiest = self.busiest.or_worse(frame.work, frame.number)
            if not updated:
                self.lag_frames.append(frame.number)


def vblank_used(write: Event) -> int:
    """Counts the cycles from the start of vblank to the end of a write; 0 if it needs no vblank.

    The scroll and control registers may be written in mid-frame on purpose. Data may not.
    """
    line = write.value // DOTS_PER_LINE
    in_vblank = VBLANK_LINE <= line < PRE_RENDER_LINE
    if line == POST_RENDER_LINE or not (in_vblank or write.address in UPLOADS):
        return 0
    dots = (write.value - VBLANK_LINE * DOTS_PER_LINE) % (LINES_PER_FRAME * DOTS_PER_LINE)
    return dots // DOTS_PER_CYCLE + OAM_DMA_CYCLES * (write.address == OAM_DMA)


def why_no_update(run: Run) -> str:
    """Words the cause, for a check that had no frame of play to look at."""
    if labels := " or ".join(label.name for label in run.loops):
        return f"the game never reached {labels}, the layout's sample_at"
    return "the game never read a pad, and no layout has a sample_at"
