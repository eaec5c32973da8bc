"""Plays a movie on a console, and gives the trace as it goes."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext

from emu import Console, JamError
from harness.errors import HarnessError, count
from harness.layouts import Layout
from harness.movies import Movie
from harness.symbols import Symbol
from harness.traces.samplers import LayoutSampler, RawSampler, Sampler
from harness.traces.trace import Frame, Trace

# A game that has not updated for this long at the end is more likely stuck than slow.
STUCK_FRAMES = 60


class CrashError(HarnessError):
    """The game ran an instruction that halts the CPU."""


def replay(console: Console, movie: Movie, layout: Layout | None = None) -> Trace:
    """The console, just powered on, runs one frame for each frame that is asked for."""
    sampler = LayoutSampler(layout) if layout else RawSampler()
    label = layout.sample_at if layout else None
    power_on = console.power_on
    origin = {
        "rom": f"sha256:{console.cartridge.sha256}",
        "movie": " ".join(movie.path.name.split()),
        "power-on": f"ram={power_on.ram} seed={power_on.seed} alignment={power_on.alignment}",
    }
    if label:
        origin["sample-at"] = label.name
    return Trace(sampler.header(origin), _frames(console, movie, sampler, label))


def _frames(
    console: Console, movie: Movie, sampler: Sampler, label: Symbol | None
) -> Iterator[Frame]:
    number = last_sampled = -1

    def take_sample() -> None:
        nonlocal last_sampled
        last_sampled = number
        sampler.take(console.memory)

    with console.hook(label.value, take_sample) if label else nullcontext():
        for number, row in enumerate(movie.rows()):
            try:
                row.run_frame(console)
            except JamError as error:
                cause = f"the game crashed: {error}"
                raise CrashError(cause, movie.path, f"frame {number}") from error
            if label is None:
                take_sample()
            lag = last_sampled != number
            yield Frame(number, row, lag, {} if lag else sampler.changes())

    if label and last_sampled < 0:
        cause = f"the game never reached {label.name}, the layout's sample_at"
        raise HarnessError(cause, movie.path, f"after {count(number + 1, 'frame')}")
    if label and number - last_sampled >= STUCK_FRAMES:
        warnings.warn(
            f"{movie.path}: the game never reached {label.name} after frame {last_sampled}, "
            f"so the last {number - last_sampled} frames hold no values",
            stacklevel=1,
        )
