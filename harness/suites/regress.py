"""Runs a suite's cases. Each has a console of its own, so none depends on another."""

import time
import warnings
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from emu import Console
from harness.analysis.budgets import Budgets
from harness.analysis.origins import WriteOrigin, explain
from harness.game.build import Build
from harness.suites.suite import Case, Suite
from harness.support.errors import HarnessError
from harness.support.outcome import Outcome
from harness.support.parallel import in_parallel
from harness.support.shell import command_line
from harness.support.wording import count
from harness.traces import (
    CrashError,
    Diff,
    Replay,
    diff_with_golden,
    is_replaceable,
    write_trace,
)
from harness.traces.report import describe


@dataclass
class Result:
    case: Case
    outcome: Outcome
    message: str
    details: list[str] = field(default_factory=list)
    diff: Diff | None = None
    actual: Path | None = None
    """Where the obtained trace was kept."""
    seconds: float = 0.0
    writer: WriteOrigin | None = None
    """What wrote the first value that differs."""
    overruns: list[str] = field(default_factory=list)
    """The budgets that the replay broke."""
    frame: int | None = None
    """The first that is wrong; or of a crash, the last that is whole."""
    play: str | None = None
    """A command that opens the window at that frame."""


def run_suite(
    suite: Suite,
    *,
    update: bool = False,
    keep_actual: bool = False,
    jobs: int = 1,
    attach: Callable[[Path, Console], None] | None = None,
) -> Generator[Result, None, None]:
    """Gives the results in order, `jobs` cases running at once.

    Only `update` and `keep_actual` touch files. `attach` gets the movie and the console before
    each replay, so that it can watch that too. A fault in the ROM or layout, which all cases
    share, is raised. One in a case is its result.
    """
    build = suite.build()
    budgets = Budgets(suite.budgets, build) if suite.budgets else None
    runner = _Runner(suite, build, budgets, update, keep_actual, attach)
    yield from in_parallel(runner.run, suite.cases, jobs)


@dataclass(frozen=True)
class _Runner:
    suite: Suite
    build: Build
    budgets: Budgets | None
    update: bool
    keep_actual: bool
    attach: Callable[[Path, Console], None] | None

    def run(self, case: Case) -> Result:
        if case.movie is None:
            # Not even an update deletes it: the movie may only have been left out of a commit.
            message = f"{case.golden.name} has no movie; restore the movie or delete this golden"
            return Result(case, Outcome.FAILED, message)
        started = time.perf_counter()
        try:
            result = (self._update if self.update else self._check)(case, case.movie)
            self._hold_to_budgets(result, case.movie)
        except CrashError as error:
            result = Result(case, Outcome.FAILED, f"{error.place}: {error.cause}")
            if error.frame:
                self._point_at(result, error.frame - 1)
        except HarnessError as error:
            result = Result(case, Outcome.ERROR, str(error))
        if result.play:
            result.details += ["  to see it:", f"    {result.play}"]
        if self.keep_actual and result.actual is None:
            with suppress(OSError):  # one left by an earlier run would now mislead
                case.actual.unlink()
        result.seconds = time.perf_counter() - started
        return result

    def _check(self, case: Case, movie: Path) -> Result:
        obtained = self._replay(movie)
        if case.golden.exists():
            result = _compared(case, diff_with_golden(case.golden, obtained))
            self._explain(result, movie, obtained.frames)
        else:
            for _ in obtained.body:  # a crash or a bad row is the first thing to report
                pass
            frames = count(obtained.frames, "frame")
            message = f"no golden for these {frames}; --update writes {case.golden.name}"
            result = Result(case, Outcome.FAILED, message)
        if result.outcome is Outcome.FAILED and self.keep_actual:
            # Runs are deterministic, so replaying again spares every passing case the writing.
            try:
                write_trace(self._replay(movie), case.actual)
                result.actual = case.actual
                result.details.append(f"  the obtained trace is in {case.actual}")
            except HarnessError as error:
                warnings.warn(f"the obtained trace was not kept: {error}", stacklevel=1)
        return result

    def _explain(self, result: Result, path: Path, length: int) -> None:
        if result.diff and not result.diff.same:
            movie = self.suite.movie(path)
            power_on = movie.power_on(self.suite.power_on)
            result.writer = explain(result.diff, self.build, movie, power_on)
            result.details = describe(
                result.diff, result.writer.describe() if result.writer else []
            )[1:]
            frames = (each.frame for each in result.diff.differences if each.frame is not None)
            if (first := next(frames, None)) is not None:
                # A movie that is shorter than its golden differs just after its last frame.
                first = min(first, length - 1)
                self._point_at(result, first, "--expect", result.case.golden)

    def _point_at(self, result: Result, frame: int, *options: str | Path) -> None:
        movie = result.case.movie or ""
        result.frame = frame
        result.play = command_line(
            "play", self.suite.folder, "--movie", movie, *options, "--pause-at", frame
        )

    def _hold_to_budgets(self, result: Result, path: Path) -> None:
        """Even in an update: a budget is the user's word, which no golden replaces."""
        if self.budgets is None:
            return
        movie = self.suite.movie(path)
        overruns = self.budgets.overruns(movie, movie.power_on(self.suite.power_on))
        if overruns and result.frame is None:
            self._point_at(result, overruns[0].frame, "--overlays", "cycles")
        result.overruns = [overrun.message for overrun in overruns]
        others = list(result.overruns)
        if others and result.outcome is not Outcome.FAILED:
            if result.outcome is Outcome.UPDATED:
                others.append(result.message)
            result.outcome, result.message = Outcome.FAILED, others.pop(0)
        result.details += [f"  also {line}" for line in others]

    def _update(self, case: Case, movie: Path) -> Result:
        diff = None
        if case.golden.exists():
            if not is_replaceable(case.golden):
                cause = "not a trace that this release can read; delete it to have it replaced"
                raise HarnessError(cause, case.golden)
            try:
                diff = diff_with_golden(case.golden, self._replay(movie))
            except HarnessError as error:
                if error.file != case.golden:  # a damaged golden is just what an update mends
                    raise
            # Left alone, so that a new ROM hash does not touch every golden in version control.
            if diff and diff.same:
                return _compared(case, diff)
        replay = self._replay(movie)
        write_trace(replay, case.golden)
        message = f"wrote {case.golden.name}, {count(replay.frames, 'frame')}"
        details = [f"  first change: {diff.differences[0]}"] if diff else []
        return Result(case, Outcome.UPDATED, message, details, diff)

    def _replay(self, path: Path) -> Replay:
        movie = self.suite.movie(path)
        power_on = movie.power_on(self.suite.power_on)
        console = self.build.console(power_on)
        if self.attach:
            self.attach(path, console)
        return Replay(console, movie, self.build.layout)


def _compared(case: Case, diff: Diff) -> Result:
    message, *details = describe(diff)
    return Result(case, Outcome.PASSED if diff.same else Outcome.FAILED, message, details, diff)
