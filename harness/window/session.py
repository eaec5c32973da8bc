"""One sitting at the console: whose input each frame gets, and keeping its recording true."""

from collections.abc import Iterable
from itertools import takewhile

from emu import Console
from harness.movies import Input, Recorder
from harness.movies.movie import describe_start
from harness.overlays import OverlayRenderer
from harness.overlays.renderer import LEAD_IN_FRAMES
from harness.window.slots import Slot
from harness.window.timeline import Timeline, shared


class UnreachableError(Exception):
    """No movie of this session could replay to that state."""


class Session:
    """Whatever is done to it, the recording is the input that leads from power-on to now."""

    def __init__(
        self,
        console: Console,
        view: OverlayRenderer,
        movie_rows: Iterable[Input] = (),
        *,
        start_offset: int = 0,
        frame_limit: int | None = None,
        from_battery: bool = False,
    ) -> None:
        self.console, self.view = console, view
        self.recorder: Recorder | None = None
        self._movie = list(map(shared, movie_rows))
        self._timeline = Timeline(console, start_offset, view.watching)
        self._frame_limit = frame_limit
        self._start = describe_start(console.power_on, start_offset) + " battery" * from_battery

    @property
    def frames(self) -> int:
        return len(self._timeline.rows)

    @property
    def finished(self) -> bool:
        return self._frame_limit is not None and self.frames >= self._frame_limit

    @property
    def in_movie(self) -> bool:
        return self.frames < len(self._movie)

    def run_frame(self, players: Input, watched: bool = True) -> None:
        """The players' input counts only once the movie has ended. Unwatched, it is quicker."""
        row = self._movie[self.frames] if self.in_movie else players
        # Recorded first, so that a movie includes the frame on which the game crashed.
        if self.recorder:
            self.recorder.add(row)
        self._timeline.run(row, watched)
        if not watched:
            self.view.jump_to(self.frames - 1)

    def take_over(self) -> None:
        """The movie ends here. Its file is not touched."""
        del self._movie[self.frames :]

    def rewind(self, frames: int) -> bool:
        """Whether it could go all that way."""
        if self.recorder and not self.recorder.can_cut:
            return False
        all_the_way = self._timeline.go_back(frames)
        if self.recorder:
            self.recorder.cut(self.frames)
            self.take_over()
        return all_the_way

    def toggle_overlay(self, name: str, paused: bool) -> None:
        self.view.toggle(name)
        if paused:  # no frame is coming for it to watch, so the last ones run again
            self._timeline.go_back(0, LEAD_IN_FRAMES)

    def save(self) -> Slot:
        return Slot(self._timeline.now(), self._start)

    def load(self, slot: Slot) -> None:
        """A slot brings its own input, which becomes the recording."""
        if self.recorder and slot.start != self._start:
            raise UnreachableError(
                "it began from a battery save or other power-on settings, "
                "so the recording could not lead to it"
            )
        if self.recorder and not self.recorder.can_cut:
            raise UnreachableError("the recording is not a file, so it cannot be cut")
        before = self._timeline.rows
        self._timeline.resume(slot.moment)
        rows, self._start = self._timeline.rows, slot.start
        self.view.jump_to(self.frames - 1)
        if self.recorder or self._movie[: len(rows)] != rows:
            self._movie = []
        if self.recorder:
            same = (ours == its for ours, its in zip(before, rows, strict=False))
            kept = sum(1 for _ in takewhile(bool, same))
            self.recorder.cut(kept)
            self.recorder.extend(rows[kept:])
