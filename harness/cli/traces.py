"""`trace` and `trace-diff`."""

from pathlib import Path

import click

from harness.cli.shared import (
    PATH,
    json_option,
    print_json,
    print_written,
    start_offset_option,
    symbols_option,
)
from harness.support.wording import count, printable


@click.command()
@click.argument("rom", type=PATH)
@click.argument("movie_path", metavar="MOVIE", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="FILE", required=True, help="Where to write.")
@click.option(
    "--layout",
    "layout_path",
    type=PATH,
    metavar="FILE",
    help="What to trace, by name. Without it, all internal RAM.",
)
@click.option(
    "--watch",
    multiple=True,
    metavar="NAME",
    help="Trace these variables, as in 'player_*', with no layout. May be repeated.",
)
@symbols_option
@start_offset_option
@json_option
def trace(
    rom: Path,
    movie_path: Path,
    output: Path,
    layout_path: Path | None,
    watch: tuple[str, ...],
    symbols: Path | None,
    start_offset: int | None,
    as_json: bool,
) -> None:
    """Replay a movie and write what changed in each frame."""
    from emu import PowerOn
    from harness.game.build import Build
    from harness.movies import load_movie
    from harness.support.output import check_output
    from harness.traces import TRACE_SUFFIX, Replay, write_trace

    if watch and layout_path:
        raise click.UsageError("Give --layout or --watch, not both.", click.get_current_context())
    movie = load_movie(movie_path).starting_at(start_offset)
    build = Build(rom, layout_path, symbols, watch)
    console = build.console(movie.power_on(PowerOn()))
    check_output(output, TRACE_SUFFIX, inputs=[rom, movie_path, layout_path, symbols])
    replay = Replay(console, movie, build.layout)
    write_trace(replay, output)

    lag = f" ({count(replay.lag_frames, 'lag frame')})" if replay.lag_frames else ""
    summary, notes = count(replay.frames, "frame") + lag, movie.notes(console, rom)
    print_written(
        output, summary, notes, as_json, frames=replay.frames, lag_frames=replay.lag_frames
    )


@click.command("trace-diff")
@click.argument("expected", metavar="A", type=PATH)
@click.argument("got", metavar="B", type=PATH)
@click.option(
    "--fold-waits",
    is_flag=True,
    help="CPU logs: leave out wait loops, and with them the timing.",
)
@click.option("--ignore-timing", is_flag=True, help="CPU logs: compare no cycles or dots.")
@json_option
def trace_diff(
    expected: Path, got: Path, fold_waits: bool, ignore_timing: bool, as_json: bool
) -> None:
    """Compare two traces or two CPU logs: A is what was expected, B what was got."""
    from harness.cpu_logs import diff_logs, is_cpu_log
    from harness.traces import diff_traces, read_trace, report

    if fold_waits or ignore_timing or is_cpu_log(expected) or is_cpu_log(got):
        logs = diff_logs(expected, got, fold_waits=fold_waits, timing=not ignore_timing)
        same, result, lines = logs.same, logs.as_json(), logs.describe()
    else:
        diff = diff_traces(read_trace(expected), read_trace(got))
        same, result, lines = diff.same, report.as_json(diff), report.describe(diff)
    status = 0 if same else 1
    if as_json:
        print_json(status, **result)
    else:
        for line in lines:
            click.echo(printable(line))
    click.get_current_context().exit(status)
