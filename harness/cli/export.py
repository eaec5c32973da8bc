"""Defines `export`."""

from pathlib import Path
from typing import Any

import click

from harness.cli.shared import PATH, json_option, print_written, target_argument
from harness.cli.viewing import renderer_for, view_options
from harness.support.wording import count

OVERLAY_SCALE = 2


@click.command()
@target_argument
@click.argument("movie", type=PATH)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="PATH",
    required=True,
    help="A .gif; a .png, for the last frame alone; or a folder, for a PNG of each frame.",
)
@click.option(
    "--from-frame", type=click.IntRange(min=0), default=0, metavar="N", help="Begin at frame N."
)
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Stop after N frames.")
@click.option(
    "--every", type=click.IntRange(min=1), default=1, metavar="N", help="Keep one frame in N."
)
@click.option(
    "--scale",
    type=click.IntRange(1, 8),
    metavar="N",
    help=f"Enlarge N times. The default is 1, or with overlays {OVERLAY_SCALE}.",
)
@view_options
@json_option
def export(
    output: Path,
    from_frame: int,
    frames: int | None,
    every: int,
    scale: int | None,
    overlays: str | None,
    expect: Path | None,
    as_json: bool,
    **named: Any,
) -> None:
    """Replay a movie into a GIF or PNG pictures, with no display."""
    from harness.cli.subject import Subject
    from harness.reports.clips import write_clip
    from harness.run import Run

    subject = Subject(**named)
    movie, run = subject.movie, Run(subject.build, subject.recording)
    assert movie
    run.console.video = True
    renderer = renderer_for(run, subject.suite, overlays, expect)
    wanted = movie.frames_from(from_frame)[:frames:every]
    pictures = write_clip(renderer, wanted, scale or (OVERLAY_SCALE if renderer.on else 1), output)
    print_written(output, count(pictures, "picture"), subject.notes, as_json, pictures=pictures)
