"""Tells the frames of play from those of loads, fades and loops that the layout does not name."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from emu.hardware import FRAME_CYCLES
from harness.run import Frame, Run
from harness.run.steps import LONGEST_LAG

LONGEST_STALL = 600  # frames; a game that is busy for longer is not judged again

T = TypeVar("T")


def leaves_loads_out(run: Run) -> bool:
    """Other suites count every frame after start-up, as they did in the first release."""
    layout = run.build.layout
    return run.update_frames is not None or bool(layout and layout.lists_loops)


class PlayFrames(Generic[T]):
    """Holds each frame's figures back until it knows which kind of frame that was.

    The frames between two updates are not play if the loop changed, the screen was off, or the game
    mostly waited in more of them than a lag takes. A frame in which an update ends lies in both
    the stretch before and the one after.
    """

    def __init__(self, run: Run) -> None:
        self._run, self.is_strict = run, leaves_loads_out(run)
        self._held: list[tuple[Frame, T]] = []
        self._opens_in_play = self.has_updated = False
        self._is_play, self._loop = False, ""

    def add(self, frame: Frame, figures: T) -> Iterator[tuple[Frame, T, bool]]:
        """Gives the frames that can now be judged, and whether each is play."""
        updated, was_started = self._run.has_updated(frame), self.has_updated and not frame.restarts
        self.has_updated = was_started or updated
        if not self.is_strict:
            yield frame, figures, was_started
            return
        if frame.restarts:
            yield from self.finish()
        self._is_play &= was_started and self._run.console.rendering
        if updated:
            self._is_play &= frame.loop == self._loop
            is_play = self._is_play and not self._mostly_waited()
            yield from self._release(is_play)
            self._opens_in_play, self._loop = is_play, frame.loop
            self._is_play = self._run.console.rendering
        self._held.append((frame._replace(events=()), figures))
        if len(self._held) > LONGEST_STALL:
            yield from self.finish()

    def finish(self) -> Iterator[tuple[Frame, T, bool]]:
        self._is_play = self._is_play and not self._mostly_waited()
        yield from self._release(self._is_play)
        self._opens_in_play = self._is_play

    def _mostly_waited(self) -> bool:
        between = [frame.work for frame, _ in self._held[1:]]
        return len(between) > LONGEST_LAG and 2 * sum(between) < FRAME_CYCLES * len(between)

    def _release(self, is_play: bool) -> Iterator[tuple[Frame, T, bool]]:
        held, self._held = self._held, []
        for index, (frame, figures) in enumerate(held):
            yield frame, figures, is_play and (index > 0 or self._opens_in_play)
