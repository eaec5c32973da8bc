"""Writes a movie's golden, unless it is the same or the movie no longer does what it is for."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from harness.analysis.rules import RuleWatch
from harness.movies import MOVIE_SUFFIX, Movie
from harness.movies.fm2 import is_binary
from harness.movies.recorder import replace_rows
from harness.run import Run
from harness.suites.checking import STALLED
from harness.suites.replay import Replay
from harness.suites.result import Result
from harness.suites.suite import Suite
from harness.support.errors import HarnessError
from harness.support.outcome import Outcome
from harness.support.wording import count
from harness.traces import compare, read_trace
from harness.traces.golden import Comparison, rewrite_header, spooled
from harness.traces.report import describe, describe_review


@dataclass
class Updating:
    replay: Replay
    result: Result
    rules: RuleWatch | None

    def write(self, play_again: Callable[[], Replay]) -> None:
        replay, result, golden = self.replay, self.result, self.result.case.golden
        with ExitStack() as stack:
            stream = replay.trace()
            try:
                obtained = stack.enter_context(
                    compare(golden, stream) if golden.exists() else spooled(stream)
                )
            except HarnessError as error:
                if error.file != golden:
                    raise
                if replay.pacer and replay.pacer.has_script:
                    advice = "restore it, or delete it to play the movie by frames"
                    raise HarnessError(f"{error.cause}; {advice}", golden, error.place) from error
                # A damaged golden is just what an update mends, but it has no part worth copying.
                for _ in stream.body:
                    pass
                obtained = stack.enter_context(spooled(play_again().trace()))
            if isinstance(obtained, Comparison):
                result.diff = obtained.diff
            if self._is_refused():
                return
            # One that matches is left alone, so that a new ROM hash does not touch every golden.
            is_current = isinstance(obtained, Comparison) and obtained.is_current
            if not is_current:
                obtained.write(golden)
        references = result.case.references
        if replay.media and replay.media.references and not (is_current and references.exists()):
            from harness.suites.pictures import write_references  # Pillow is slow to import

            write_references(replay.media.references, references)
        if is_current and result.diff:
            result.message, *result.details = describe(result.diff)
        else:
            result.outcome = Outcome.UPDATED
            result.message = f"wrote {golden.name}, {count(replay.run.frame, 'frame')}"
            self._describe_change()

    def _is_refused(self) -> bool:
        result, pacer = self.result, self.replay.pacer
        if pacer and pacer.is_stalled:
            result.message = f"{STALLED}, so {result.case.golden.name} was left as it is"
            result.notes.append("record the movie again, or delete the golden to play it by frames")
            result.point_at(self.replay.run.frame - 1)
        elif self.replay.is_adrift:
            result.message = "the movie was edited, but only its golden has the game's timing now"
            advice = "undo the edit, --retime, and edit again; or delete the golden to go by frames"
            result.notes.append(advice)
        elif self.rules and self.rules.breaches:
            result.message = f"{result.case.golden.name} was not written"
        else:
            return False
        result.outcome = Outcome.FAILED
        self._describe_change()
        return True

    def _describe_change(self) -> None:
        if diff := self.result.diff:
            first = [f"  first change: {each}" for each in diff.differences[:1]]
            self.result.details = first + describe_review(diff)
            self.result.notes += diff.shifts.describe()


def write_retimed(suite: Suite, movie: Movie, run: Run, result: Result) -> None:
    """Gives the movie the rows that it has just been played with, and the golden their digest."""
    path, golden, rows = movie.path, result.case.golden, tuple(run.inputs)
    if rows == movie.rows:
        return
    plain = Replay.of(suite, run.build, movie, None)
    with compare(golden, plain.trace()) as comparison:
        if comparison.diff.same and not comparison.diff.shifts.number:
            return
    if path.suffix.lower() != MOVIE_SUFFIX or is_binary(path):
        result.notes.append(f"{path.name} was not retimed: only a text {MOVIE_SUFFIX} can be")
        return
    retimed, header = replace(movie, rows=rows), read_trace(golden).header
    # The golden first: if the movie then cannot be written, the two are put back as they were.
    rewrite_header(golden, replace(header, origin=header.origin | {"input": retimed.digest}))
    try:
        replace_rows(movie, run.console, rows)
    except BaseException:
        rewrite_header(golden, header)
        raise
    result.outcome = Outcome.UPDATED
    result.details.append(
        f"  retimed {path.name}, from {len(movie.rows):,} to {count(len(rows), 'frame')}"
    )
    with compare(golden, Replay.of(suite, run.build, retimed, None).trace()) as comparison:
        if not comparison.diff.same:
            first = comparison.diff.differences[0]
            result.notes.append(f"other emulators pin nothing, so there it parts at {first}")
