"""`profile`, `coverage` and `check`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from harness.cli.shared import (
    PATH,
    json_option,
    layout_option,
    print_aside,
    print_json,
    print_outcome,
    start_offset_option,
    symbols_option,
)
from harness.support.errors import HarnessError
from harness.support.wording import count, printable

if TYPE_CHECKING:
    from emu import PowerOn
    from harness.analysis.hazards import Finding
    from harness.analysis.profile import Profile, Worst
    from harness.game.build import Build
    from harness.movies import Movie
    from harness.suites import Suite

Answer = TypeVar("Answer")

MOST_LAG_FRAMES_LISTED = 8


def _subject_arguments(command: Callable[..., None]) -> Callable[..., None]:
    for decorator in (
        json_option,
        start_offset_option,
        symbols_option,
        layout_option,
        click.argument("movie", type=PATH, required=False),
        click.argument("target", metavar="DIR|ROM", type=PATH),
    ):
        command = decorator(command)
    return command


@dataclass(frozen=True)
class _Subject:
    """What to analyse: a suite, one movie with a suite's settings, or a ROM and a movie."""

    suite: "Suite"
    build: "Build"
    movies: "list[Movie]"

    @staticmethod
    def of(
        target: Path,
        movie: Path | None,
        layout: Path | None,
        symbols: Path | None,
        start_offset: int | None,
    ) -> "_Subject":
        from harness.suites.suite import load_suite, settings_of

        if movie is None and target.is_file():
            raise HarnessError("give a movie after the ROM, or a suite's folder", target)
        suite = (settings_of(target) if movie else load_suite(target)).using(layout, symbols)
        paths = [movie] if movie else [case.movie for case in suite.cases if case.movie]
        movies = [suite.movie(path).starting_at(start_offset) for path in paths]
        return _Subject(suite, suite.build(), movies)

    def check_output(self, path: Path, suffix: str) -> None:
        from harness.support.output import check_output

        inputs = [self.suite.rom, self.suite.layout, self.build.symbols.file]
        check_output(path, suffix, [*inputs, *(movie.path for movie in self.movies)])

    def each(self, analyse: "Callable[[Build, Movie, PowerOn], Answer]") -> Iterator[Answer]:
        from harness.support.parallel import in_parallel, usable_cores

        answers = in_parallel(
            lambda movie: analyse(self.build, movie, movie.power_on(self.suite.power_on)),
            self.movies,
            usable_cores(),
        )
        return click.get_current_context().with_resource(closing(answers))


@click.command()
@_subject_arguments
@click.option("--speedscope", type=PATH, metavar="FILE", help="Also write a flame graph's data.")
@click.option(
    "--top", type=click.IntRange(min=1), default=20, metavar="N", help="List N routines, not 20."
)
def profile(speedscope: Path | None, top: int, as_json: bool, **named: Any) -> None:
    """Count a movie's cycles by routine, by frame and in vblank."""
    from harness.analysis.profile import profile as measure
    from harness.analysis.speedscope import write_speedscope

    subject = _Subject.of(**named)
    if len(subject.movies) > 1:
        raise HarnessError("a profile is of one movie; name it after the folder", named["target"])
    if speedscope:
        subject.check_output(speedscope, ".json")
    (measured,) = subject.each(measure)
    code = subject.build.code
    if speedscope:
        write_speedscope(measured, code, subject.movies[0].path.name, speedscope)
    routines = [
        {
            "name": code.routine_name(place),
            "address": place.address,
            "prg_offset": None if place.offset < 0 else place.offset,
            "self": routine.own,
            "total": routine.total,
            "calls": routine.calls,
            "worst": routine.worst._asdict(),
        }
        for place, routine in sorted(measured.routines.items(), key=lambda pair: -pair[1].total)
    ]
    if as_json:
        worst = {"busiest": measured.busiest._asdict(), "vblank": measured.vblank._asdict()}
        print_json(
            0, frames=measured.frames, lag_frames=measured.lag_frames, **worst, routines=routines
        )
        return
    click.echo(f"{'total':>12} {'self':>12} {'calls':>9} {'worst':>7} {'in frame':>8}  routine")
    for each in routines[:top]:
        row = "{total:12,} {self:12,} {calls:9,} {worst[cycles]:7,} {worst[frame]!s:>8}  {name}"
        click.echo(printable(row.format_map(each)))
    if len(routines) > top:
        click.echo(f"and {len(routines) - top:,} more")
    click.echo("\n".join(["", *_frame_summary(measured)]))


def _frame_summary(measured: "Profile") -> Iterator[str]:
    from emu.hardware import FRAME_CYCLES, VBLANK_CYCLES

    def worst(found: "Worst", of: int) -> str:
        return f"{found.cycles:,} of {of:,} cycles at worst, in frame {found.frame}"

    start_up = measured.frames - measured.frames_in_play
    yield f"frames: {measured.frames:,}, of which {start_up:,} start the game up"
    if measured.busiest.cycles:
        mean = measured.cycles_in_play // measured.frames_in_play
        yield f"work:   {worst(measured.busiest, FRAME_CYCLES)}; {mean:,} on average"
    yield f"vblank: {worst(measured.vblank, VBLANK_CYCLES) if measured.vblank.cycles else 'unused'}"
    lag = measured.lag_frames
    listed = ", ".join(map(str, lag[:MOST_LAG_FRAMES_LISTED]))
    more = ", ..." if len(lag) > MOST_LAG_FRAMES_LISTED else ""
    yield f"lag:    {count(len(lag), 'frame')}" + f" ({listed}{more})" * bool(lag)


@click.command()
@_subject_arguments
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the lines as lcov.")
def coverage(output: Path | None, as_json: bool, **named: Any) -> None:
    """Find the source lines that a suite, or one movie, reaches."""
    from harness.analysis.coverage import cover, executed, lines_reached, write_lcov

    subject = _Subject.of(**named)
    if output:
        subject.check_output(output, ".info")
    found = cover(subject.build, subject.each(executed))
    if output:
        write_lcov(found, output)
    files = [(str(file), lines_reached(lines), len(lines)) for file, lines in found.files.items()]
    reached, total = sum(file[1] for file in files), sum(file[2] for file in files)
    if as_json:
        listed = [dict(zip(("file", "reached", "lines"), file, strict=True)) for file in files]
        print_json(0, reached=reached, lines=total, files=listed, not_found=sorted(found.missing))
        return
    if found.missing:
        left_out = count(len(found.missing), "source file")
        print_aside("note", f"left out {left_out} that cannot be found: {min(found.missing)}, ...")
    for name, some, of in [*files, ("in all", reached, total)]:
        click.echo(printable(f"{100 * some // of:3}% {some:6,} of {of:<6,} {name}"))


@click.command()
@_subject_arguments
@click.option(
    "--ignore",
    multiple=True,
    metavar="NAME",
    help="A variable that is left unset on purpose, such as a random seed. May be repeated.",
)
def check(ignore: tuple[str, ...], as_json: bool, **named: Any) -> None:
    """Look for bugs that show only on a real console."""
    from harness.analysis.hazards import addresses_named, find_hazards
    from harness.analysis.power_on import find_dependence

    subject = _Subject.of(**named)
    ignored = addresses_named(ignore, subject.build)
    if (settings := subject.suite.checks) and settings.values:
        settings.allow("ignore")
        with settings.blame("ignore"):
            ignored |= addresses_named(settings.names("ignore"), subject.build)

    def examine(build: "Build", movie: "Movie", power_on: "PowerOn") -> "list[Finding]":
        findings = find_hazards(build, movie, power_on, ignored)
        if findings and findings[-1].check == "crash":
            return findings
        return findings + find_dependence(build, movie, power_on, ignored)

    results = []
    for movie, findings in zip(subject.movies, subject.each(examine), strict=True):
        results.append({"name": movie.path.stem, "findings": [each.as_json() for each in findings]})
        if not as_json:
            summary = count(len(findings), "finding") if findings else "nothing found"
            print_outcome("failed" if findings else "passed", movie.path.stem, summary)
            for line in (line for finding in findings for line in finding.describe()):
                click.echo(f"        {printable(line)}")
    status = int(any(result["findings"] for result in results))
    if as_json:
        print_json(status, results=results)
    click.get_current_context().exit(status)
