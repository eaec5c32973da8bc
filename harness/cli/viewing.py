"""What `play` and `export` have in common: the options that choose overlays."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli.shared import PATH, layout_option, start_offset_option, symbols_option

if TYPE_CHECKING:
    from emu import Console
    from harness.game.build import Build
    from harness.movies import Movie
    from harness.overlays import OverlayRenderer
    from harness.suites import Suite

WITH_A_GOLDEN = ("boxes", "table", "expected")


def view_options(command: Callable[..., None]) -> Callable[..., None]:
    for decorator in (
        start_offset_option,
        symbols_option,
        layout_option,
        click.option(
            "--expect", type=PATH, metavar="FILE", help="Draw this golden over what happens."
        ),
        click.option(
            "--overlays",
            metavar="LIST",
            help="Any of boxes,table,cycles,pairs,probes,expected; or all, or none.",
        ),
    ):
        command = decorator(command)
    return command


def make_view(
    suite: "Suite", build: "Build", console: "Console", overlays: str | None, expect: Path | None
) -> "OverlayRenderer":
    from harness.lab.overlays import collision_overlays
    from harness.overlays import OverlayRenderer
    from harness.traces.snapshots import TraceSnapshots

    golden = TraceSnapshots(expect) if expect else None
    extra = collision_overlays(build)
    view = OverlayRenderer(build, console, golden=golden, budget=suite.frame_budget, extra=extra)
    if overlays is not None:
        view.choose(overlays.replace(",", " ").lower().split())
    elif golden:
        view.choose(name for name in WITH_A_GOLDEN if not view.overlays[name].missing_requirement)
    return view


def movie_notes(movie: "Movie", console: "Console", target: Path) -> list[str]:
    """A suite's movies are meant to outlive the build that they were recorded on."""
    return [] if target.is_dir() else movie.notes(console, target)
