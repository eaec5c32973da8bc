"""A console with all its input since power-on, and recent states to go back to."""

import zlib
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import NamedTuple

from emu import FRAME_RATE, Console
from harness.movies import Input, Playback

REWIND_SECONDS = 180
SPACING = 10  # frames between states; those in between are run again
LEAD_IN = 3  # at least so many are run again, for the overlays to see a whole update


class Moment(NamedTuple):
    """Enough to go on from where a timeline was."""

    state: bytes
    rows: list[Input]
    start_offset: int
    rows_to_wait: int


class _Mark(NamedTuple):
    length: int
    """Of the input, when it was made."""
    compressed_state: bytes
    rows_to_wait: int


class Timeline:
    def __init__(
        self,
        console: Console,
        start_offset: int,
        watching: Callable[[int], AbstractContextManager[object]],
    ) -> None:
        """Each frame runs inside `watching(frame)`."""
        self.rows: list[Input] = []
        self._console, self._watching = console, watching
        self._playback = Playback(console, start_offset)
        self._marks: deque[_Mark] = deque(maxlen=round(REWIND_SECONDS * FRAME_RATE / SPACING) + 1)

    def run(self, row: Input, watched: bool) -> None:
        length = len(self.rows)
        if not self._marks or length - self._marks[-1].length >= SPACING:
            state = zlib.compress(self._console.save_state(), 1)
            self._marks.append(_Mark(length, state, self._playback.rows_to_wait))
        with self._watching(length) if watched else nullcontext():
            self._playback.run(row)
        self.rows.append(shared(row))

    def go_back(self, frames: int, lead_in: int = LEAD_IN) -> bool:
        """As far as it can. With 0, the last `lead_in` frames or so are only run again."""
        if not self._marks:
            return frames == 0
        # One frame after the oldest mark, so that there is a picture and a movie has a row.
        wanted = len(self.rows) - frames
        length = max(wanted, self._marks[0].length + 1)
        while self._marks[-1].length >= length:
            self._marks.pop()
        early_enough = (mark for mark in reversed(self._marks) if mark.length <= length - lead_in)
        mark = next(early_enough, self._marks[0])
        del self.rows[length:]
        self._console.load_state(zlib.decompress(mark.compressed_state))
        self._playback.rows_to_wait = mark.rows_to_wait
        for frame in range(mark.length, length):
            with self._watching(frame):
                self._playback.run(self.rows[frame])
        self._console.take_audio()  # it has been heard once
        return length == wanted

    def now(self) -> Moment:
        offset, wait = self._playback.start_offset, self._playback.rows_to_wait
        return Moment(self._console.save_state(), list(self.rows), offset, wait)

    def resume(self, moment: Moment) -> None:
        """A state that the console refuses changes nothing."""
        self._console.load_state(moment.state)
        self.rows = list(moment.rows)
        self._playback.start_offset = moment.start_offset
        self._playback.rows_to_wait = moment.rows_to_wait
        self._marks.clear()


@cache
def shared(row: Input) -> Input:
    """One object for equal rows, which makes an hour of input under 2 MB."""
    return row
