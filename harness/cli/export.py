"""`export`."""

from pathlib import Path

import click

from harness.cli.shared import PATH, json_option, print_written
from harness.cli.viewing import make_view, movie_notes, view_options
from harness.support.wording import count

OVERLAY_SCALE = 2


@click.command()
@click.argument("target", metavar="DIR|ROM", type=PATH)
@click.argument("movie_path", metavar="MOVIE", type=PATH)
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
    target: Path,
    movie_path: Path,
    output: Path,
    from_frame: int,
    frames: int | None,
    every: int,
    scale: int | None,
    overlays: str | None,
    expect: Path | None,
    layout: Path | None,
    symbols: Path | None,
    start_offset: int | None,
    as_json: bool,
) -> None:
    """Replay a movie into a GIF or PNG pictures, with no display."""
    from emu import Console
    from harness.reports.clips import write_clip
    from harness.suites.suite import settings_of

    suite = settings_of(target).using(layout, symbols)
    build, movie = suite.build(), suite.movie(movie_path).starting_at(start_offset)
    console = Console(suite.rom, power_on=movie.power_on(suite.power_on))
    view = make_view(suite, build, console, overlays, expect)
    wanted = movie.frames_from(from_frame)[:frames:every]
    inputs = [suite.rom, movie_path, suite.layout, suite.symbols, expect]
    scale = scale or (OVERLAY_SCALE if view.on else 1)
    pictures = write_clip(view, movie, wanted, scale, output, inputs)

    notes = movie_notes(movie, console, target)
    print_written(output, count(pictures, "picture"), notes, as_json, pictures=pictures)
