"""Defines `trace` and `trace-diff`."""

from pathlib import Path
from typing import Any

import click

from harness.cli.shared import (
    PATH,
    json_option,
    print_json,
    print_written,
    subject_options,
    target_argument,
)
from harness.support.errors import HarnessError
from harness.support.wording import count, printable


@click.command()
@target_argument
@click.argument("movie", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="FILE", required=True, help="Where to write.")
@click.option(
    "--watch",
    multiple=True,
    metavar="NAME",
    help="Trace these variables, as in 'player_*', with no layout. May be repeated.",
)
@subject_options
@json_option
def trace(output: Path, as_json: bool, **named: Any) -> None:
    """Replay a movie and write what changed in each frame. With no layout, that is of all RAM."""
    from harness.cli.subject import Subject
    from harness.suites.replay import Replay, golden_of
    from harness.traces import TRACE_SUFFIX, write_trace

    if named["watch"] and named["layout"]:
        raise click.UsageError("Give --layout or --watch, not both.", click.get_current_context())
    subject = Subject(**named)
    subject.check_output(output, TRACE_SUFFIX)
    assert subject.recorded
    replay = Replay.of(subject.suite, subject.build, subject.recorded, golden_of(subject.recorded))
    write_trace(stream := replay.trace(), output)

    frames = replay.run.frame
    lag_frames = max(frames - stream.frames, stream.lag_frames)
    summary = count(frames, "frame") + f" ({count(lag_frames, 'lag frame')})" * bool(lag_frames)
    print_written(
        output, summary, subject.notes + replay.notes, as_json, frames=frames, lag_frames=lag_frames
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
        if diff.same and not diff.has_values:
            raise HarnessError("holds no values, so nothing was compared", expected)
        same, result, lines = diff.same, report.as_json(diff), report.describe(diff)
    status = 0 if same else 1
    if as_json:
        print_json(status, **result)
    else:
        for line in lines:
            click.echo(printable(line))
    click.get_current_context().exit(status)
