"""Limits on cycles and lag, from the `[budgets]` of a suite's settings."""

from typing import NamedTuple

from emu import PowerOn
from harness.analysis.profile import Profile, Worst, profile
from harness.game.build import Build
from harness.game.symbols import Symbol
from harness.game.symbols.table import ROM_START, Kind
from harness.movies import Movie
from harness.support.settings import Section
from harness.support.wording import count

FIRST_CODE_ADDRESS = 0x100  # code may run from RAM, but hardly from the zero page


class Overrun(NamedTuple):
    frame: int
    message: str


class Budgets:
    def __init__(self, section: Section, build: Build) -> None:
        section.allow("frame", "vblank", "lag_frames", "routines")
        self._build = build
        self._frame, self._vblank = _limit(section, "frame"), _limit(section, "vblank")
        self._lag_frames = _limit(section, "lag_frames")
        self._routines: dict[str, tuple[Symbol, int | None]] = {}
        routines = section.section("routines")
        for name in routines.values:
            with routines.blame(name):
                label = build.symbols[name]
            is_address = label.value >= FIRST_CODE_ADDRESS
            if not is_address or (label.kind == Kind.CONSTANT and label.value < ROM_START):
                raise routines.error(f"${label.value:04X} is not a routine's address", name)
            self._routines[name] = label, _limit(routines, name)

    def overruns(self, movie: Movie, power_on: PowerOn) -> list[Overrun]:
        """Replays the movie, and words each budget that it breaks."""
        offsets = [label.offset for label, _ in self._routines.values() if label.offset is not None]
        measured = profile(self._build, movie, power_on, offsets)
        limits = [
            (name, _worst(measured, label), limit)
            for name, (label, limit) in self._routines.items()
        ]
        limits.append(("the frame's work", measured.busiest, self._frame))
        limits.append(("the work in vblank", measured.vblank, self._vblank))
        found = [
            Overrun(
                worst.frame or 0,
                f"frame {worst.frame}, {what}: {count(worst.cycles, 'cycle')}, "
                f"over its budget of {limit:,}",
            )
            for what, worst, limit in limits
            if limit is not None and worst.cycles > limit
        ]
        lag = measured.lag_frames
        if self._lag_frames is not None and len(lag) > self._lag_frames:
            lagged = f"{count(len(lag), 'lag frame')}, the first being frame {lag[0]}"
            found.append(Overrun(lag[0], f"{lagged}, over the budget of {self._lag_frames:,}"))
        return found


def _limit(section: Section, key: str) -> int | None:
    limit = section.get(key, int)
    if limit is not None and limit < 0:
        raise section.error("must be 0 or more", key)
    return limit


def _worst(measured: Profile, label: Symbol) -> Worst:
    found = [
        routine.worst
        for place, routine in measured.routines.items()
        if (place.address == label.value if label.offset is None else place.offset == label.offset)
    ]
    return max(found, key=lambda worst: worst.cycles, default=Worst())
