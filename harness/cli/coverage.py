"""Defines `coverage`."""

from pathlib import Path
from typing import Any

import click

from harness.cli.shared import PATH, analysis_arguments, print_aside, print_json
from harness.support.wording import count, printable


@click.command()
@analysis_arguments
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the lines as lcov.")
def coverage(output: Path | None, as_json: bool, **named: Any) -> None:
    """Find the source lines that a suite, or one movie, reaches."""
    from harness.analysis.coverage import cover, executed, lines_reached, write_lcov
    from harness.cli.subject import Subject
    from harness.run import Run

    subject = Subject(**named)
    if output:
        subject.check_output(output, ".info")
    runs = subject.for_each_movie(lambda recording: executed(Run(subject.build, recording)))
    found = cover(subject.build, (ran for _, ran in runs))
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
