"""Where a replay's cycles went: by routine, by frame and in vblank."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from emu import EventKind, PowerOn
from harness.analysis.calls import INTERRUPT, RETURN, Call, Watched, after, watch
from harness.analysis.vblank import vblank_used
from harness.game.build import Build
from harness.game.symbols.code import CodeAddress
from harness.movies import Movie

Path = tuple[CodeAddress, ...]
"""Routines, the outermost first. An interrupt begins a new one."""


class Worst(NamedTuple):
    cycles: int = 0
    frame: int | None = None

    def or_worse(self, cycles: int, frame: int) -> "Worst":
        return Worst(cycles, frame) if cycles > self.cycles else self


@dataclass
class Routine:
    own: int = 0
    total: int = 0
    calls: int = 0
    worst: Worst = field(default_factory=Worst)
    """Of its totals for a frame."""


@dataclass
class Profile:
    """Cycles spent waiting belong to no routine, nor do an interrupt's to the one it broke into.

    The figures for frames leave out start-up, which lasts until the game's first update.
    """

    frames: int = 0
    routines: dict[CodeAddress, Routine] = field(default_factory=dict)
    paths: Counter[Path] = field(default_factory=Counter)
    frames_in_play: int = 0
    cycles_in_play: int = 0
    busiest: Worst = field(default_factory=Worst)
    vblank: Worst = field(default_factory=Worst)
    lag_frames: list[int] = field(default_factory=list)


def profile(build: Build, movie: Movie, power_on: PowerOn, routines: Iterable[int] = ()) -> Profile:
    """`routines` are PRG offsets to count as routines even where they are jumped to."""
    console, profiler = build.console(power_on), _Profiler()
    for frame in watch(build, console, movie, routines=routines):
        profiler.add(frame, console.cycle)
    return profiler.profile


class _Profiler:
    def __init__(self) -> None:
        self.profile = Profile()
        self._paths: list[tuple[Call, Path]] = []  # for each level of the call stack
        self._spent: Counter[Path] = Counter()  # in this frame
        self._busy = 0  # cycles that were not waited, up to where they have been charged
        self._waited = 0
        self._in_play = False

    def add(self, frame: Watched, end_cycle: int) -> None:
        if frame.row.power:
            self._busy = -self._waited  # the console counts from 0 again
        if frame.start:
            self._paths, self._in_play = [], False
            self._enter(frame.start)
        vblank = 0
        for event in frame.events:
            if event.kind <= RETURN:
                self._charge(event.cycle - event.waited)
                self._move_to(after(self._paths[-1][0], event))
            elif event.kind == EventKind.PPU_WRITE:
                vblank = max(vblank, vblank_used(event))
        self._waited = frame.monitor.waited
        self._charge(end_cycle - self._waited)
        self._end_frame(frame, vblank)

    def _charge(self, busy: int) -> None:
        if busy > self._busy:
            self._spent[self._paths[-1][1]] += busy - self._busy
            self._busy = busy

    def _move_to(self, call: Call) -> None:
        while self._paths and (top := self._paths[-1][0]) is not call.outer:
            if top is call:
                return
            self._paths.pop()
        self._enter(call)

    def _enter(self, call: Call) -> None:
        outer = self._paths[-1][1] if call.outer and call.kind != INTERRUPT else ()
        self._paths.append((call, (*outer, call.routine)))
        if call.routine not in self.profile.routines:
            self.profile.routines[call.routine] = Routine()
        self.profile.routines[call.routine].calls += 1

    def _end_frame(self, frame: Watched, vblank: int) -> None:
        profile = self.profile
        totals: Counter[CodeAddress] = Counter()
        for path, cycles in self._spent.items():
            profile.routines[path[-1]].own += cycles
            for place in set(path):  # once, however deep a recursion
                totals[place] += cycles
        for place, cycles in totals.items():
            routine = profile.routines[place]
            routine.total += cycles
            routine.worst = routine.worst.or_worse(cycles, frame.number)
        profile.frames += 1
        profile.paths.update(self._spent)
        profile.vblank = profile.vblank.or_worse(vblank, frame.number)
        if self._in_play:
            profile.frames_in_play += 1
            profile.cycles_in_play += self._spent.total()
            profile.busiest = profile.busiest.or_worse(self._spent.total(), frame.number)
            if not frame.updated:
                profile.lag_frames.append(frame.number)
        self._in_play |= frame.updated
        self._spent.clear()
