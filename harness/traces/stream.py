"""Plays a movie on a console, and gives the trace's text as it goes."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice

from emu import Console
from harness.game.layouts import Layout
from harness.game.symbols.banks import on_reaching
from harness.movies import Movie
from harness.movies.movie import describe_start
from harness.support.errors import HarnessError
from harness.support.parallel import stop_if_abandoned
from harness.support.wording import count
from harness.traces.cells import header_of
from harness.traces.encoder import Encoder, Sampled

BATCH_FRAMES = 256
# A game that has not updated for this long at the end is more likely stuck than slow.
STUCK_FRAMES = 60


class TraceStream:
    """A trace in the making, from frames that are taken as `body` is walked.

    `body` is all that follows the header, in pieces of whole lines. The counts are of the frames
    taken so far.
    """

    def __init__(
        self, layout: Layout | None, origin: dict[str, str], frames: Iterator[Sampled]
    ) -> None:
        self._encoder = Encoder(layout)
        self.header = header_of(layout, origin)
        self.body = self._body(frames)
        self.frames = self.lag_frames = 0

    def _body(self, frames: Iterator[Sampled]) -> Iterator[str]:
        while batch := list(islice(frames, BATCH_FRAMES)):
            stop_if_abandoned()
            self.frames += len(batch)
            self.lag_frames += sum(frame.sample is None for frame in batch)
            yield self._encoder.encode(batch)
        yield f"end {self.frames}\n"


def origin_of(
    console: Console, layout: Layout | None, movie_name: str, start_offset: int = 0
) -> dict[str, str]:
    origin = {
        "rom": f"sha256:{console.cartridge.sha256}",
        "movie": " ".join(movie_name.split()),
        "power-on": describe_start(console.power_on, start_offset),
    }
    if layout and layout.sample_at:
        origin["sample-at"] = layout.sample_at.name
    return origin


class Replay(TraceStream):
    """The trace of a movie, on a console that has just been powered on."""

    def __init__(self, console: Console, movie: Movie, layout: Layout | None = None) -> None:
        if layout:
            layout.check_fits(console.cartridge)
        self._console, self._movie = console, movie
        self._label = layout.sample_at if layout else None
        origin = origin_of(console, layout, movie.path.name, movie.start_offset)
        super().__init__(layout, origin, self._play())

    def _play(self) -> Iterator[Sampled]:
        console, label, memory = self._console, self._label, self._console.memory
        sample: bytes | None = None
        number = last_sampled = -1

        def take_sample() -> None:
            nonlocal sample
            sample = self._encoder.sample(memory)

        with on_reaching(console, label, take_sample) if label else nullcontext():
            for number, row in enumerate(self._movie.play(console)):
                if label is None:
                    take_sample()
                if sample is not None:
                    last_sampled = number
                yield Sampled(number, row, sample)
                sample = None
        if label:
            self._check_not_stuck(label.name, last_sampled, number + 1)

    def _check_not_stuck(self, label: str, last_sampled: int, frames: int) -> None:
        if last_sampled < 0:
            cause = f"the game never reached {label}, the layout's sample_at"
            raise HarnessError(cause, self._movie.path, f"after {count(frames, 'frame')}")
        if (unsampled := frames - 1 - last_sampled) >= STUCK_FRAMES:
            warnings.warn(
                f"{self._movie.path}: the game never reached {label} after frame {last_sampled}, "
                f"so the last {unsampled} frames hold no values",
                stacklevel=1,
            )
