"""Keeps states to go back to, in bounded memory."""

import zlib
from bisect import bisect_right, insort
from typing import NamedTuple

from emu import Console

MOST_BYTES = 32 << 20


class Checkpoint(NamedTuple):
    """Holds a run as it stood before one frame."""

    frame: int
    state: bytes
    rows_to_wait: int


class Checkpoints:
    """Has one for every `spacing` frames, and doubles that whenever they take too much room."""

    def __init__(self, spacing: int) -> None:
        self.spacing = spacing
        self.frames: list[int] = []
        self._compressed: dict[int, Checkpoint] = {}
        self._bytes = 0

    def copy(self) -> "Checkpoints":
        other = Checkpoints(self.spacing)
        other.frames, other._compressed = self.frames.copy(), self._compressed.copy()
        other._bytes = self._bytes
        return other

    def add(self, frame: int, console: Console, rows_to_wait: int) -> None:
        if frame in self._compressed:
            return
        state = zlib.compress(console.save_state(), 1)
        self._compressed[frame] = Checkpoint(frame, state, rows_to_wait)
        self._bytes += len(state)
        insort(self.frames, frame)
        while self._bytes > MOST_BYTES and len(self.frames) > 1:
            self.spacing *= 2
            self._keep([self.frames[0], *(f for f in self.frames[1:] if f % self.spacing == 0)])

    def frame_before(self, frame: int) -> int:
        """Gives the frame of the latest at or before a frame; or if none is, of the earliest."""
        return self.frames[max(bisect_right(self.frames, frame) - 1, 0)]

    def __getitem__(self, frame: int) -> Checkpoint:
        found = self._compressed[frame]
        return found._replace(state=zlib.decompress(found.state))

    def drop_after(self, frame: int) -> None:
        while self.frames and self.frames[-1] > frame:
            self._bytes -= len(self._compressed.pop(self.frames.pop()).state)

    def _keep(self, frames: list[int]) -> None:
        self.frames, self._compressed = frames, {f: self._compressed[f] for f in frames}
        self._bytes = sum(len(each.state) for each in self._compressed.values())
