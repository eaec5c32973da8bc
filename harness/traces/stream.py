"""Gives the text of a run's trace as the run goes on."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from harness.game.build import Build
from harness.run import Frame, Run, Sampler, Start
from harness.support.errors import HarnessError
from harness.support.wording import count
from harness.traces.cells import header_of
from harness.traces.encoder import Encoder, Entry, entry_of
from harness.traces.media import MediaTaker
from harness.traces.shifts import Shifts
from harness.traces.snapshots import snapshot_of
from harness.traces.trace import GLOBAL, Header, Snapshot, Values

BATCH_FRAMES = 256
# A game that has not updated for this long at the end is more likely stuck than slow.
STUCK_FRAMES = 60


class TraceStream:
    """Takes entries as `body` is walked, which gives all after the header in pieces of whole ones.

    The counts are of those taken so far. In a tolerant trace, a "frame" is an update.
    """

    def __init__(
        self,
        build: Build,
        header: Header,
        entries: Iterable[Entry],
        ending: Callable[[int], str] = "end {}\n".format,
        shifts: Shifts | None = None,
    ) -> None:
        self.header = header
        self.shifts = shifts
        """From the golden, if the run keeps to that one's steps."""
        self.body = self._body(Encoder(build.layout), iter(entries), ending)
        self.frames = self.lag_frames = 0
        self.last: tuple[bytes, Values | None] = b"", None
        """The latest sample, and the latest picture and sound."""
        self._layout = build.layout

    def values_in(self, sample: bytes, media: Values | None) -> Snapshot:
        memory = Sampler.of(self._layout).by_address(sample)
        values = snapshot_of(memory, self._layout) if sample else {GLOBAL: {}}
        values[GLOBAL].update(media or {})
        return values

    def _body(
        self, encoder: Encoder, entries: Iterator[Entry], ending: Callable[[int], str]
    ) -> Iterator[str]:
        while batch := list(islice(entries, BATCH_FRAMES)):
            self.frames += len(batch)
            samples = [entry.sample for entry in batch if entry.sample]
            self.lag_frames += len(batch) - len(samples)
            self.last = samples[-1] if samples else self.last[0], batch[-1].media
            yield encoder.encode(batch)
        yield ending(self.frames)


def header_for(build: Build, start: Start, movie: str, media: MediaTaker | None = None) -> Header:
    origin = {
        "rom": f"sha256:{build.cartridge.sha256}",
        "movie": " ".join(movie.split()),
        "power-on": str(start),
    }
    if build.layout and build.layout.loops:
        origin["sample-at"] = " ".join(label.name for label in build.layout.loops)
    return replace(header_of(build.layout, origin), media=media.names if media else ())


def trace_of(run: Run, media: MediaTaker | None = None) -> TraceStream:
    """Traces a run that stands at its start, frame by frame, to the end of its input."""
    header = header_for(run.build, run.start, (run.file or run.build.rom).name, media)
    entries = (
        entry_of(frame, media.take(frame.number) if media else None) for frame in _updating(run)
    )
    return TraceStream(run.build, header, entries)


def _updating(run: Run) -> Iterator[Frame]:
    last_sampled = -1
    for frame in run.frames():
        if frame.sample is not None:
            last_sampled = frame.number
        yield frame
    check_updated(run, last_sampled)


def check_updated(run: Run, last: int) -> None:
    """Objects, at the end of a run, if the game was not updating. `last` is -1 if it never did."""
    label = " or ".join(label.name for label in run.loops)
    if last < 0:
        cause = f"the game never reached {label}, the layout's sample_at"
        if not label:
            cause = "the game never read a pad, so tolerant timing needs a layout with sample_at"
        raise HarnessError(cause, run.file, f"after {count(run.frame, 'frame')}")
    if (unsampled := run.frame - 1 - last) >= STUCK_FRAMES:
        never = f"never reached {label}" if label else "never read a pad"
        warnings.warn(
            f"{run.file}: the game {never} after frame {last}, "
            f"so the last {unsampled} frames hold no values",
            stacklevel=1,
        )
