"""One sitting at the console: whose input each frame gets, and its recording."""

from collections.abc import Iterable

from emu import Console
from harness.movies import Input, Playback, Recorder


class Session:
    def __init__(
        self,
        console: Console,
        movie_rows: Iterable[Input] = (),
        recorder: Recorder | None = None,
        frame_limit: int | None = None,
        start_offset: int = 0,
    ) -> None:
        self.console = console
        self.frames = 0
        self._movie_rows = iter(movie_rows)
        self._recorder = recorder
        self._playback = Playback(console, start_offset)
        self._frame_limit = frame_limit

    @property
    def finished(self) -> bool:
        return self.frames == self._frame_limit

    def run_frame(self, buttons: int) -> None:
        """The player's buttons count only once the movie has ended."""
        row = next(self._movie_rows, Input(pad1=buttons))
        # Recorded first, so that a movie includes the frame on which the game crashed.
        if self._recorder:
            self._recorder.add(row)
        self._playback.run(row)
        self.frames += 1
