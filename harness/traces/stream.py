"""Gives the text of a run's trace as the run goes on."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice

from harness.game.build import Build
from harness.run import Frame, Run, Sampler, Start
from harness.support.errors import HarnessError
from harness.support.wording import count
from harness.traces.cells import header_of
from harness.traces.encoder import Encoder
from harness.traces.snapshots import snapshot_of
from harness.traces.trace import Snapshot

BATCH_FRAMES = 256
# A game that has not updated for this long at the end is more likely stuck than slow.
STUCK_FRAMES = 60


class TraceStream:
    """Takes frames as `body` is walked, which gives all after the header in pieces of whole frames.

    The counts are of the frames taken so far.
    """

    def __init__(self, build: Build, start: Start, movie: str, frames: Iterable[Frame]) -> None:
        origin = {
            "rom": f"sha256:{build.cartridge.sha256}",
            "movie": " ".join(movie.split()),
            "power-on": str(start),
        }
        if build.layout and build.layout.sample_at:
            origin["sample-at"] = build.layout.sample_at.name
        self.header = header_of(build.layout, origin)
        self.body = self._body(Encoder(build.layout), iter(frames))
        self.frames = self.lag_frames = 0
        self.last_sample = b""
        self._layout = build.layout

    def values_in(self, sample: bytes) -> Snapshot:
        memory = Sampler.of(self._layout).by_address(sample)
        return snapshot_of(memory, self._layout) if sample else {}

    def _body(self, encoder: Encoder, frames: Iterator[Frame]) -> Iterator[str]:
        while batch := list(islice(frames, BATCH_FRAMES)):
            self.frames += len(batch)
            samples = [frame.sample for frame in batch if frame.sample]
            self.lag_frames += len(batch) - len(samples)
            self.last_sample = samples[-1] if samples else self.last_sample
            yield encoder.encode(batch)
        yield f"end {self.frames}\n"


def trace_of(run: Run) -> TraceStream:
    """Traces a run that stands at power-on, to the end of its input."""
    return TraceStream(run.build, run.start, (run.file or run.build.rom).name, _updating(run))


def _updating(run: Run) -> Iterator[Frame]:
    """Gives a run's frames, and objects at their end if the game was not updating."""
    last_sampled = -1
    for frame in run.frames():
        if frame.sample is not None:
            last_sampled = frame.number
        yield frame
    label = run.label.name if run.label else ""
    if last_sampled < 0:
        cause = f"the game never reached {label}, the layout's sample_at"
        raise HarnessError(cause, run.file, f"after {count(run.frame, 'frame')}")
    if (unsampled := run.frame - 1 - last_sampled) >= STUCK_FRAMES:
        warnings.warn(
            f"{run.file}: the game never reached {label} after frame {last_sampled}, "
            f"so the last {unsampled} frames hold no values",
            stacklevel=1,
        )
