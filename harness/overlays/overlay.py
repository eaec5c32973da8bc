"""What an overlay is, and what it is given to draw from."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import ClassVar

from emu import Console
from harness.game.layouts import Layout
from harness.game.layouts.layout import Sum
from harness.overlays.canvas import Canvas, Rectangle
from harness.overlays.panel import Panel
from harness.traces import Difference
from harness.traces.snapshots import Snapshot
from harness.traces.trace import GLOBAL, SlotId, Values

FURTHEST = 1 << 20  # pixels; far off any screen


@dataclass(frozen=True)
class OverlayFrame:
    """One frame, as the overlays see it."""

    scene: Snapshot
    is_sampled: bool
    """Whether the scene is of a finished update, as a trace's is, and not just of RAM as it is."""
    boxes: dict[SlotId, Rectangle]
    expected: Snapshot | None = None
    """The golden's. None where there is no golden, or nothing in it to compare."""
    expected_boxes: dict[SlotId, Rectangle] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)

    @property
    def wrong_boxes(self) -> dict[SlotId, Rectangle]:
        """Of all that differs in any field, the first difference first."""
        if self.expected is None:
            return {}
        boxes = self.expected_boxes | self.boxes
        differing = [SlotId(each.table or "", each.slot or 0) for each in self.differences]
        moved = [who for who in boxes if self.boxes.get(who) != self.expected_boxes.get(who)]
        return {owner: boxes[owner] for owner in differing + moved if owner in boxes}


class Overlay:
    """Each overrides what it needs."""

    name: ClassVar[str]
    summary: ClassVar[str]
    key: ClassVar[str]
    """The one that switches it in the window, by default."""
    marks_picture: ClassVar[bool] = False

    missing_requirement: str = ""
    """What it would need, if this game cannot have it."""
    panel_width: int = 0
    """Constant, so that the window and a clip keep their size."""

    def watching(self, console: Console, frame: int) -> AbstractContextManager[object]:
        """Entered around each frame that runs while it is on."""
        return nullcontext()

    def end_update(self) -> None:
        """The game has finished an update, so what was seen of it can be shown."""

    def forget(self) -> None:
        """The next frame does not follow from the last that it saw."""

    def draw(self, canvas: Canvas, sight: OverlayFrame) -> None:
        """Over the picture."""

    def write(self, panel: Panel, sight: OverlayFrame) -> None:
        """Beside it."""


def boxes_in(scene: Snapshot, layout: Layout | None) -> dict[SlotId, Rectangle]:
    """A thing that is kept in variables has the owner `(name, 0)`."""
    boxes = {}
    for name, rule in layout.boxes.items() if layout else ():
        slots = [owner for owner in scene if owner.table == name]
        for owner in slots if layout and name in layout.tables else [SlotId(name, 0)]:
            values = scene[GLOBAL] | scene.get(owner, {})
            try:
                box = Rectangle(
                    *(_pixels(part, values) for part in (rule.x, rule.y, rule.w, rule.h))
                )
            except (KeyError, ValueError, OverflowError):  # a golden from another layout
                continue
            boxes[owner] = box._replace(w=max(box.w, 1), h=max(box.h, 1))
    return boxes


def _pixels(part: Sum, values: Values) -> int:
    """Rounded down, as a game does when it takes a position's whole part for a sprite."""
    total = part.constant + sum(float(values[name]) * factor for name, factor in part.factors)
    return max(-FURTHEST, min(math.floor(total), FURTHEST))
