"""Holds what `play` and `export` have in common: the options that choose overlays."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli.shared import PATH, subject_options, with_all

if TYPE_CHECKING:
    from harness.overlays import OverlayRenderer
    from harness.run import Run
    from harness.suites import Suite

view_options = with_all(
    click.option(
        "--overlays",
        metavar="LIST",
        help="Any of boxes,table,cycles,pairs,probes,expected; or all, or none.",
    ),
    click.option("--expect", type=PATH, metavar="FILE", help="Draw this golden over what happens."),
    subject_options,
)


def renderer_for(
    run: "Run", suite: "Suite", overlays: str | None, expect: Path | None
) -> "OverlayRenderer":
    from harness.lab.overlays import collision_overlays
    from harness.overlays import OverlayRenderer
    from harness.traces.snapshots import TraceSnapshots

    golden = TraceSnapshots(expect) if expect else None
    extra = collision_overlays(run.build)
    renderer = OverlayRenderer(run, golden=golden, budget=suite.frame_budget, extra=extra)
    if overlays is not None:
        renderer.choose(overlays.replace(",", " ").lower().split())
    elif golden:
        renderer.choose_available("boxes", "table", "expected")
    return renderer
