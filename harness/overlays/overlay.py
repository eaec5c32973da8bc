"""Defines what an overlay is, and chooses overlays by name."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from harness.overlays.canvas import Canvas
from harness.overlays.frame import OverlayFrame
from harness.overlays.panel import Panel
from harness.run import Probe
from harness.support.errors import HarnessError
from harness.support.wording import unknown

ALL, NONE = "all", "none"


class Overlay(Probe):
    """Watches the run while it is on, and draws what it saw. Each overrides what it needs."""

    name: ClassVar[str]
    summary: ClassVar[str]
    key: ClassVar[str]
    """The one that switches it in the window, by default."""
    marks_picture: ClassVar[bool] = False

    missing_requirement: str = ""
    """What it would need, if this game cannot have it."""
    panel_width: int = 0
    """Constant, so that the window and a clip keep their size."""

    def draw(self, canvas: Canvas, frame: OverlayFrame) -> None:
        """Draws over the picture."""

    def write(self, panel: Panel, frame: OverlayFrame) -> None:
        """Writes beside the picture."""


def chosen(overlays: Mapping[str, Overlay], names: Iterable[str]) -> list[Overlay]:
    """Gives those that are named, in their usual order. `all` is each that this game can have."""
    wanted = set()
    for name in names:
        if name == ALL:
            wanted |= {each for each in overlays.values() if not each.missing_requirement}
        elif name in overlays:
            if missing := overlays[name].missing_requirement:
                raise HarnessError(f"the {name} overlay needs {missing}")
            wanted.add(overlays[name])
        elif name != NONE:
            raise HarnessError(unknown("overlay", name, [*overlays, ALL, NONE]))
    return [overlay for overlay in overlays.values() if overlay in wanted]
