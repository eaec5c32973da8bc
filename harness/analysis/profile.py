"""Counts where a run's cycles went, by routine and by call stack."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from emu import EventKind
from harness.analysis.calls import (
    CALL_KINDS,
    INTERRUPT,
    RETURN,
    Call,
    after,
    calls_on_stack,
    reset_call,
)
from harness.analysis.frame_costs import FrameCosts, Worst
from harness.analysis.play_frames import PlayFrames
from harness.game.symbols.code import CodeAddress
from harness.run import Frame, Probe, Run

CallPath = tuple[CodeAddress, ...]
"""Routines, the outermost first. An interrupt begins a new one."""


@dataclass
class Routine:
    own: int = 0
    total: int = 0
    calls: int = 0
    worst: Worst = field(default_factory=Worst)
    """Of its totals for a frame."""


class Profiler(Probe):
    """Charges waiting to no routine, and an interrupt to its handler. It starts at power-on."""

    kinds: Collection[EventKind]

    def __init__(self, run: Run, routines: Iterable[int] = ()) -> None:
        """`routines` are PRG offsets to count as routines even where they are jumped to."""
        self.routines = [*run.build.code.procs, *routines]
        self.kinds = CALL_KINDS | run.update_kinds
        self.by_routine: dict[CodeAddress, Routine] = {}
        self.by_path: Counter[CallPath] = Counter()
        self._run, self._opening = run, calls_on_stack(run.console)
        self._paths: list[tuple[Call, CallPath]] = []  # for each level of the call stack
        self._spent: Counter[CallPath] = Counter()  # in this frame
        # Cycles that were not waited, up to where they have been charged.
        self._busy = run.console.cycle if run.start.scenario else 0
        self._waited = 0
        self._play = PlayFrames[Counter[CodeAddress]](run)

    def on_frame(self, frame: Frame) -> None:
        console, monitor = self._run.console, self._run.monitor
        assert monitor
        if frame.input.power:
            self._busy = -self._waited  # the console counts from 0 again
        if frame.restarts:
            self._paths = []
            is_set_up = frame.number == 0 and self._run.start.scenario
            for call in reversed([*(self._opening if is_set_up else reset_call(console)).levels()]):
                self._enter(call)
        for event in frame.events:
            if event.kind <= RETURN:
                self._charge(event.cycle - event.waited)
                self._move_to(after(self._paths[-1][0], event))
        self._waited = monitor.waited
        self._charge(console.cycle - self._waited)
        self._add_up(frame)

    def finish(self) -> None:
        self._note_worst(self._play.finish())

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
        if call.routine not in self.by_routine:
            self.by_routine[call.routine] = Routine()
        self.by_routine[call.routine].calls += 1

    def _add_up(self, frame: Frame) -> None:
        totals: Counter[CodeAddress] = Counter()
        for path, cycles in self._spent.items():
            self.by_routine[path[-1]].own += cycles
            for place in set(path):  # once, however deep a recursion
                totals[place] += cycles
        for place, cycles in totals.items():
            self.by_routine[place].total += cycles
        self._note_worst(self._play.add(frame, totals))
        self.by_path.update(self._spent)
        self._spent.clear()

    def _note_worst(self, judged: Iterable[tuple[Frame, Counter[CodeAddress], bool]]) -> None:
        for frame, totals, is_play in judged:
            for place, cycles in totals.items() if is_play or not self._play.is_strict else ():
                routine = self.by_routine[place]
                routine.worst = routine.worst.or_worse(cycles, frame.number)


@dataclass
class Profile:
    """Adds up one movie's figures, or several movies'. A frame is then that of `Worst.movie`."""

    routines: dict[CodeAddress, Routine] = field(default_factory=dict)
    paths: Counter[CallPath] = field(default_factory=Counter)
    frames: int = 0
    frames_in_play: int = 0
    cycles_in_play: int = 0
    busiest: Worst = field(default_factory=Worst)
    vblank: Worst = field(default_factory=Worst)
    outside: Worst | None = None
    """Of the frames that are not play, where loads are told apart."""
    lag_frames: dict[str, list[int]] = field(default_factory=dict)
    """By movie."""

    def add(self, movie: str, profiler: Profiler, costs: FrameCosts) -> None:
        def worse(ours: Worst, theirs: Worst) -> Worst:
            return theirs._replace(movie=movie) if theirs.cycles > ours.cycles else ours

        for place, more in profiler.by_routine.items():
            routine = self.routines.setdefault(place, Routine())
            routine.own += more.own
            routine.total += more.total
            routine.calls += more.calls
            routine.worst = worse(routine.worst, more.worst)
        self.paths += profiler.by_path
        self.frames += costs.frames
        self.frames_in_play += costs.frames_in_play
        self.cycles_in_play += costs.cycles_in_play
        self.busiest = worse(self.busiest, costs.busiest)
        self.vblank = worse(self.vblank, costs.vblank)
        if costs.play.is_strict:
            self.outside = worse(self.outside or Worst(), costs.outside)
        self.lag_frames[movie] = costs.lag_frames


def measure(run: Run) -> tuple[Profiler, FrameCosts]:
    probes = Profiler(run), FrameCosts(run)
    with run.attach(*probes):
        run.play()
    for probe in probes:
        probe.finish()
    return probes
