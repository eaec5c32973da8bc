"""`trace` and `trace-diff`."""

from pathlib import Path

import click

from harness.cli.shared import PATH, json_option, print_aside, print_json, printable
from harness.errors import count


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
@json_option
def trace(
    rom: Path, movie_path: Path, output: Path, layout_path: Path | None, as_json: bool
) -> None:
    """Replay a movie and write what changed in each frame."""
    from emu import Console, PowerOn
    from harness.layouts import load_layout
    from harness.movies import load_movie
    from harness.output import check_output
    from harness.symbols import find_symbols, load_symbols
    from harness.traces import TRACE_SUFFIX, Replay, write_trace

    movie = load_movie(movie_path)
    console = Console(rom, video=False, power_on=movie.power_on(PowerOn()))
    layout = load_layout(layout_path, load_symbols(find_symbols(rom))) if layout_path else None
    check_output(output, TRACE_SUFFIX, inputs=[rom, movie_path, layout_path])
    replay = Replay(console, movie, layout)
    write_trace(replay, output)

    notes = movie.notes(console)
    if as_json:
        counts = {"frames": replay.frames, "lag_frames": replay.lag_frames}
        print_json(0, output=str(output), notes=notes, **counts)
        return
    for note in notes:
        print_aside("note", note)
    lag = f" ({count(replay.lag_frames, 'lag frame')})" if replay.lag_frames else ""
    click.echo(printable(f"wrote {output}: {count(replay.frames, 'frame')}{lag}"))


@click.command("trace-diff")
@click.argument("expected", metavar="A", type=PATH)
@click.argument("got", metavar="B", type=PATH)
@json_option
def trace_diff(expected: Path, got: Path, as_json: bool) -> None:
    """Compare two traces: A is what was expected, B what was got."""
    from harness.traces import diff_traces, read_trace, report

    diff = diff_traces(read_trace(expected), read_trace(got))
    status = 0 if diff.same else 1
    if as_json:
        print_json(status, **report.as_json(diff))
    else:
        for line in report.describe(diff):
            click.echo(printable(line))
    click.get_current_context().exit(status)
