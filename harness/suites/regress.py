"""Runs a suite's cases. Each is played through once, on a console of its own."""

import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.analysis.budgets import Budgets, Spending
from harness.analysis.origins import explain
from harness.game.build import Build
from harness.run import Run
from harness.suites.result import Result
from harness.suites.suite import Case, Suite
from harness.support.errors import CrashError, HarnessError
from harness.support.outcome import Outcome
from harness.support.parallel import in_parallel
from harness.support.shell import command_line
from harness.support.wording import count
from harness.traces import Diff, compare, is_replaceable, trace_of, write_trace
from harness.traces.report import describe

Watcher = Callable[[Run, Result], AbstractContextManager[object]]
"""Spans one case: it is entered at power-on, and left once the result is filled in."""


def run_suite(
    suite: Suite,
    build: Build,
    *,
    update: bool = False,
    keep_actual: bool = False,
    jobs: int = 1,
    watchers: Sequence[Watcher] = (),
) -> Generator[Result, None, None]:
    """Gives the results in order, `jobs` cases running at once.

    Only `update` and `keep_actual` touch files. A fault in the settings, which all cases share,
    is raised. One in a case is its result.
    """
    budgets = Budgets(suite.budgets, build) if suite.budgets else None
    runner = _Runner(suite, build, budgets, update, keep_actual, watchers)
    unmeasured = []
    with closing(in_parallel(runner.run, suite.cases, jobs)) as results:
        for result in results:
            unmeasured.append(result.unmeasured or set())
            yield result
    # One movie need not reach every routine, but a budget that none reaches can never fail.
    if suite.budgets and unmeasured and (causes := sorted(set.intersection(*unmeasured))):
        if suite.is_whole:
            first, *others = (f"a budget measured nothing: {cause}" for cause in causes)
            case = Case(suite.budgets.file.name, None, suite.budgets.file)
            yield Result(case, Outcome.FAILED, first, [f"  also {each}" for each in others])
        else:
            doubt = "a budget measured nothing in this part of the suite"
            warnings.warn(f"{suite.budgets.file}: {doubt}: {'; '.join(causes)}", stacklevel=1)


@dataclass(frozen=True)
class _Runner:
    suite: Suite
    build: Build
    budgets: Budgets | None
    update: bool
    keep_actual: bool
    watchers: Sequence[Watcher]

    def run(self, case: Case) -> Result:
        if case.movie is None:
            # Not even an update deletes it: the movie may only have been left out of a commit.
            message = f"{case.golden.name} has no movie; restore the movie or delete this golden"
            return Result(case, Outcome.FAILED, message)
        result, started = Result(case), time.perf_counter()
        with ExitStack() as watching:
            try:
                run = Run(self.build, self.suite.recording(self.suite.movie(case.movie)))
                for watcher in self.watchers:
                    watching.enter_context(watcher(run, result))
                with self.budgets.measuring(run) if self.budgets else nullcontext() as spending:
                    (self._update if self.update else self._check)(run, result)
                if spending:
                    self._hold_to_budgets(result, spending)
            except CrashError as error:
                result.outcome, result.message = Outcome.FAILED, f"{error.place}: {error.cause}"
                if error.frame:
                    self._point_at(result, error.frame - 1)
            except HarnessError as error:
                result.outcome, result.message = Outcome.ERROR, str(error)
            result.seconds = time.perf_counter() - started
        if result.play:
            result.details += ["  to see it:", f"    {result.play}"]
        if self.keep_actual and result.actual is None:
            with suppress(OSError):  # one left by an earlier run would now mislead
                case.actual.unlink()
        return result

    def _check(self, run: Run, result: Result) -> None:
        case, stream = result.case, trace_of(run)
        if not case.golden.exists():
            self._keep(result, lambda path: write_trace(stream, path))
            for _ in stream.body:  # a crash is the first thing to report
                pass
            frames = count(stream.frames, "frame")
            result.outcome = Outcome.FAILED
            result.message = f"no golden for these {frames}; --update writes {case.golden.name}"
            return
        with compare(case.golden, stream) as comparison:
            diff = result.diff = comparison.diff
            result.agreed, result.origin = comparison.agreed, explain(diff, run)
            why = result.origin.describe() if result.origin else []
            result.message, *result.details = describe(diff, why)
            if not diff.same:
                result.outcome = Outcome.FAILED
                self._keep(result, comparison.write)
        if (first := diff.first_frame) is not None:
            # A movie that is shorter than its golden differs just after its last frame.
            self._point_at(result, min(first, run.frame - 1), "--expect", case.golden)

    def _keep(self, result: Result, write: Callable[[Path], None]) -> None:
        actual = result.case.actual
        try:
            if self.keep_actual:
                write(actual)
                result.actual = actual
                result.details.append(f"  the obtained trace is in {actual}")
        except HarnessError as error:
            if error.file != actual:
                raise
            warnings.warn(f"the obtained trace was not kept: {error}", stacklevel=1)

    def _update(self, run: Run, result: Result) -> None:
        golden, diff = result.case.golden, None
        if not golden.exists():
            write_trace(trace_of(run), golden)
        elif is_replaceable(golden):
            diff = result.diff = _replace_if_different(run, golden)
        else:
            cause = "not a trace that this release can read; delete it to have it replaced"
            raise HarnessError(cause, golden)
        if diff and diff.same:
            (result.message,) = describe(diff)
            return
        result.outcome = Outcome.UPDATED
        result.message = f"wrote {golden.name}, {count(run.frame, 'frame')}"
        result.details = [f"  first change: {diff.differences[0]}"] if diff else []

    def _point_at(self, result: Result, frame: int, *options: str | Path) -> None:
        movie = result.case.movie or ""
        result.frame = frame
        result.play = command_line(
            "play", self.suite.folder, "--movie", movie, *options, "--pause-at", frame
        )

    def _hold_to_budgets(self, result: Result, spending: Spending) -> None:
        """Does so even in an update: a budget is the user's word, which no golden replaces."""
        if spending.overruns and result.frame is None:
            self._point_at(result, spending.overruns[0].frame, "--overlays", "cycles")
        result.overruns = [overrun.message for overrun in spending.overruns]
        result.unmeasured = spending.unmeasured
        others = list(result.overruns)
        if others and result.outcome is not Outcome.FAILED:
            if result.outcome is Outcome.UPDATED:
                others.append(result.message)
            result.outcome, result.message = Outcome.FAILED, others.pop(0)
        result.details += [f"  also {line}" for line in others]


def _replace_if_different(run: Run, golden: Path) -> Diff | None:
    """Leaves a golden that matches alone, so that a new ROM hash does not touch every one."""
    with ExitStack() as stack:
        try:
            comparison = stack.enter_context(compare(golden, trace_of(run)))
        except HarnessError as error:
            if error.file != golden:
                raise
            # A damaged golden is just what an update mends, but it has no part worth copying.
            run.play()
            write_trace(trace_of(Run(run.build, run.recording)), golden)
            return None
        if not comparison.diff.same:
            comparison.write(golden)
        return comparison.diff
