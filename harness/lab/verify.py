"""Checks the lab ROM, as it runs on the emulator, against the rules, the cases and the goldens."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from emu import Console, CycleLimitError, JamError
from harness import Game
from harness.errors import HarnessError, count
from harness.lab import CASES, ROM, SUITE, faults, rules
from harness.lab.cases import Cases, load_cases
from harness.lab.observer import open_lab
from harness.lab.rig import Rig
from harness.lab.rules import PIXEL, Level, Motion, Move
from harness.lab.updates import Update, watching
from harness.regression import Outcome, Result, load_suite, run_suite


class _Cast(NamedTuple):
    name: str
    kinds: list[str]
    bump: bool
    box_tests: int
    """That `masked` makes."""


_ENEMIES = ["enemy_a", "enemy_b", "enemy_c"]
_TEN_KEYS = ["player", *["key"] * 10, *_ENEMIES]
_FOUR_ENEMIES = ["player", *["key"] * 7, *["health"] * 2, "enemy_a", *_ENEMIES]
_CAST_PAIRS = 91
_CASTS = (  # the first gives a pair routine's figure in `cycles`
    _Cast("10 keys, 3 enemies", _TEN_KEYS, False, 13),
    _Cast("10 keys, 3 bumping", _TEN_KEYS, True, 16),
    _Cast("9 pickups, 4 enemies", _FOUR_ENEMIES, False, 13),
    _Cast("9 pickups, 4 bumping", _FOUR_ENEMIES, True, 19),
)

# An 8 x 16 box over a floor whose top is at y = 160, with the probes that each mover makes.
_FLOOR = Level(("empty",) * 20 * rules.COLUMNS + ("full",) * 10 * rules.COLUMNS)
_SAMPLE_MOVES = (
    ("fall 10 px, clear", Motion(100, 60, vy=10 * PIXEL), {"step": 10, "sweep": 1}),
    ("fall 10 px, land after 9", Motion(100, 135, vy=10 * PIXEL), {"step": 10, "sweep": 11}),
    ("walk 3 px", Motion(100, 144, vx=3 * PIXEL), {"step": 12, "sweep": 6}),
    ("drift 3 px in the air", Motion(100, 60, vx=3 * PIXEL), {"step": 15, "sweep": 9}),
)


class Check(NamedTuple):
    name: str
    subject: str
    """What was looked at."""
    faults: list[str]


class Figure(NamedTuple):
    """What one routine spent on one piece of work."""

    routine: str
    work: str
    cycles: float
    pairs: int | None = None
    box_tests: int | None = None
    probes: float | None = None


@dataclass
class Report:
    checks: list[Check] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    cycles: dict[str, float] = field(default_factory=dict)
    """A pair routine's pass over the first cast, and a mover's mean over the recorded moves."""

    @property
    def passed(self) -> bool:
        return not any(check.faults for check in self.checks)


def verify(cases: Path = CASES, rom: Path = ROM, suite: Path = SUITE) -> Report:
    """`rom` has its symbols beside it. A fault in it is reported; a bad file is raised."""
    return _Verifier(load_cases(cases), rom, suite).run()


class _Replays(NamedTuple):
    results: list[Result]
    updates: list[tuple[str, Update]]
    """Each with its movie's name."""


class _Verifier:
    """Each check is a method that yields its faults."""

    def __init__(self, cases: Cases, rom: Path, suite: Path) -> None:
        self._cases = cases
        self._rom = rom
        self._suite = replace(load_suite(suite), rom=rom)
        self._report = Report()

    def run(self) -> Report:
        kinds = count(len(rules.TEAMS), "kind")
        inputs = count(len(self._suite.cases), "recorded input")
        moves, crowds = self._cases
        # Tables come before what is built on them, so the first fault is the nearest to its cause.
        checks: list[tuple[str, str, Callable[[], Iterable[str]]]] = [
            ("shapes", f"{count(len(rules.SHAPES), 'tile shape')} in the ROM", self._shapes),
            ("teams", f"team and mask bytes of {kinds}, spawned and in play", self._teams),
            ("one-sided", "each kind is wanted back by the kinds it wants", self._one_sided),
            ("crowds", f"{count(len(crowds), 'case')}: pairs, skips, hits in order", self._crowds),
            ("casts", f"pairs and box tests of {count(len(_CASTS), 'cast')}", self._casts),
            ("moves", f"{count(len(moves), 'case')} on each mover, with probes", self._moves),
            ("samples", f"probes of {count(len(_SAMPLE_MOVES), 'sample move')}", self._samples),
            ("play", f"every move and pass of {inputs}", self._play),
            ("goldens", f"the traces of {inputs}", self._goldens),
        ]
        for name, subject, check in checks:
            found = []
            try:
                for fault in check():
                    found.append(fault)
            except (CycleLimitError, JamError) as error:
                found.append(f"the ROM crashed or hung: {error}")
                vars(self).pop("_rig", None)  # the next check starts it afresh
            self._report.checks.append(Check(name, subject, found))
        return self._report

    @cached_property
    def _rig(self) -> Rig:
        return Rig(self._rom)

    @cached_property
    def _replays(self) -> _Replays:
        """Replaying is the slow part, so one run serves the goldens and the models both."""
        lab = open_lab(self._rom)
        updates = {}
        with ExitStack() as watchers:

            def attach(movie: Path, console: Console) -> None:
                game = Game(console, lab.symbols, lab.layout)
                updates[movie.stem] = watchers.enter_context(watching(game))

            results = list(run_suite(self._suite, attach=attach))
        for result in results:
            if result.outcome is Outcome.ERROR:
                raise HarnessError(result.message)
        return _Replays(results, [(name, update) for name in updates for update in updates[name]])

    def _shapes(self) -> Iterator[str]:
        game, size = self._rig.game, rules.TILE_SIZE
        codes = game.symbols.enum("Shape")
        table = game.read("shapes", len(codes) * size)
        for name in rules.SHAPES:
            yield from faults.in_shape(name, table[codes[name] * size :][:size])

    def _one_of_each(self, bump: bool) -> dict[str, rules.Actor]:
        self._rig.spawn(list(rules.TEAMS), bump)
        return dict(zip(rules.TEAMS, self._rig.observer.crowd().values(), strict=True))

    def _teams(self) -> Iterable[str]:
        actors = [
            (kind, bump, actor)
            for bump in (False, True)
            for kind, actor in self._one_of_each(bump).items()
        ]
        for _, update in self._replays.updates:
            actors += [(update.kinds[slot], update.bump, a) for slot, a in update.crowd.items()]
        return dict.fromkeys(fault for actor in actors for fault in faults.in_teams(*actor))

    def _one_sided(self) -> Iterator[str]:
        for bump in (False, True):
            yield from faults.in_sidedness(self._one_of_each(bump), bump)

    def _crowds(self) -> Iterator[str]:
        for case in self._cases.crowds:
            self._rig.place(case.crowd)
            for routine in self._rig.observer.pair_routines:
                seen, _ = self._rig.run_pass(routine)
                yield from _first(
                    case.place,
                    faults.in_pass(routine, case.crowd, seen),
                    faults.in_crowd_case(routine, case, seen),
                )

    def _casts(self) -> Iterator[str]:
        for routine in self._rig.observer.pair_routines:
            for cast in _CASTS:
                self._rig.spawn(cast.kinds, cast.bump)
                seen, cycles = self._rig.run_pass(routine)
                pairs, box_tests = len(seen.pairs), len(seen.box_tests)
                self._report.figures.append(Figure(routine, cast.name, cycles, pairs, box_tests))
                self._report.cycles.setdefault(routine, cycles)
                found = [faults.in_pass(routine, self._rig.observer.crowd(), seen)]
                if routine == "masked":
                    found.append(faults.in_count("masked: pairs", _CAST_PAIRS, pairs))
                    found.append(faults.in_count("masked: box tests", cast.box_tests, box_tests))
                yield from _first(cast.name, *found)

    def _moves(self) -> Iterator[str]:
        for index, (place, move, expected) in enumerate(self._cases.moves):
            for mover in self._rig.observer.movers:
                got, _ = self._rig.move(mover, move, slot=index % rules.SLOTS)
                yield from _first(
                    place,
                    faults.in_move(mover, move, rules.MOVERS[mover](move), got),
                    faults.in_move(mover, move, expected[mover], got),
                )

    def _samples(self) -> Iterator[str]:
        for mover in self._rig.observer.movers:
            for name, start, probes in _SAMPLE_MOVES:
                got, cycles = self._rig.move(mover, Move(_FLOOR, 8, 16, start))
                self._report.figures.append(Figure(mover, name, cycles, probes=got.probes))
                yield from faults.in_count(f"{name}: {mover}: probes", probes[mover], got.probes)

    def _play(self) -> Iterator[str]:
        moves: Counter[Move] = Counter()
        for movie, update in self._replays.updates:
            place = f"{movie}, frame {update.frame}"
            for slot in update.probes:
                move = update.move(slot)
                moves[move] += 1
                expected = rules.MOVERS[update.mover](move)
                found = faults.in_move(update.mover, move, expected, update.moved(slot))
                yield from _first(f"{place}, actors[{slot}] ({update.kinds[slot]})", found)
            yield from _first(place, faults.in_pass(update.pair_routine, update.crowd, update.seen))
        if not moves:
            yield "no actor was given to a mover"
            return
        for mover in self._rig.observer.movers:
            self._time(mover, moves)

    def _time(self, mover: str, moves: Counter[Move]) -> None:
        """Every mover is timed on the same moves, whichever made them in play."""
        cycles = probes = 0
        for move, times in moves.items():
            got, spent = self._rig.move(mover, move)
            cycles += spent * times
            probes += got.probes * times
        total = moves.total()
        self._report.cycles[mover] = mean = round(cycles / total, 1)
        work = f"mean of {total:,} recorded moves"
        self._report.figures.append(Figure(mover, work, mean, probes=round(probes / total, 2)))

    def _goldens(self) -> Iterator[str]:
        for result in self._replays.results:
            if result.outcome is Outcome.FAILED:
                yield f"{result.case.name}: {result.message}"


def _first(place: str, *found: Iterable[str]) -> Iterator[str]:
    """One fault of a case is enough, since the rest mostly follow from it."""
    for source in found:
        for fault in source:
            yield f"{place}: {fault}"
            return
