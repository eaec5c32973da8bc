"""Plays a movie on a console, and gives the trace's text as it goes."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice

from emu import Console, JamError
from harness.errors import HarnessError, count
from harness.layouts import Layout
from harness.movies import Movie
from harness.parallel import stop_if_abandoned
from harness.traces.cells import header_of
from harness.traces.encoder import Encoder, Sampled

BATCH_FRAMES = 256
# A game that has not updated for this long at the end is more likely stuck than slow.
STUCK_FRAMES = 60


class CrashError(HarnessError):
    """The game ran an instruction that halts the CPU."""


class Replay:
    """A trace in the making. The console, just powered on, runs as `body` is walked.

    `body` is all that follows the header, in pieces of whole lines. The counts are of the frames
    run so far.
    """

    def __init__(self, console: Console, movie: Movie, layout: Layout | None = None) -> None:
        if layout:
            layout.check_fits(console.cartridge)
        self._console, self._movie = console, movie
        self._label = layout.sample_at if layout else None
        self._encoder = Encoder(layout)
        self.header = header_of(layout, self._origin())
        self.body = self._body()
        self.frames = self.lag_frames = 0

    def _origin(self) -> dict[str, str]:
        power_on = self._console.power_on
        origin = {
            "rom": f"sha256:{self._console.cartridge.sha256}",
            "movie": " ".join(self._movie.path.name.split()),
            "power-on": f"ram={power_on.ram} seed={power_on.seed} alignment={power_on.alignment}",
        }
        return origin | {"sample-at": self._label.name} if self._label else origin

    def _body(self) -> Iterator[str]:
        frames = self._play()
        while batch := list(islice(frames, BATCH_FRAMES)):
            stop_if_abandoned()
            yield self._encoder.encode(batch)
        yield f"end {self.frames}\n"

    def _play(self) -> Iterator[Sampled]:
        console, label, memory = self._console, self._label, self._console.memory
        sample: bytes | None = None
        last_sampled = -1

        def take_sample() -> None:
            nonlocal sample, last_sampled
            sample, last_sampled = self._encoder.sample(memory), self.frames

        with console.hook(label.value, take_sample) if label else nullcontext():
            for number, row in enumerate(self._movie.rows()):
                sample = None
                try:
                    row.run_frame(console)
                except JamError as error:
                    cause = f"the game crashed: {error}"
                    raise CrashError(cause, self._movie.path, f"frame {number}") from error
                if label is None:
                    take_sample()
                self.frames += 1
                self.lag_frames += sample is None
                yield Sampled(number, row, sample)
        if label:
            self._check_not_stuck(label.name, last_sampled)

    def _check_not_stuck(self, label: str, last_sampled: int) -> None:
        if last_sampled < 0:
            cause = f"the game never reached {label}, the layout's sample_at"
            raise HarnessError(cause, self._movie.path, f"after {count(self.frames, 'frame')}")
        if (unsampled := self.frames - 1 - last_sampled) >= STUCK_FRAMES:
            warnings.warn(
                f"{self._movie.path}: the game never reached {label} after frame {last_sampled}, "
                f"so the last {unsampled} frames hold no values",
                stacklevel=1,
            )
