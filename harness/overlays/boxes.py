"""Draws each actor's box, in its team's colour."""

from harness.game.layouts import Layout
from harness.overlays.canvas import Canvas
from harness.overlays.frame import OverlayFrame
from harness.overlays.overlay import Overlay
from harness.overlays.teams import colour_of

TINT = 50


class Boxes(Overlay):
    name, summary, key = "boxes", "boxes, by team", "F2"
    marks_picture = True

    def __init__(self, layout: Layout | None) -> None:
        self._layout = layout or Layout()
        if not self._layout.boxes:
            self.missing_requirement = "a layout with [boxes], or with fields named x and y"

    def draw(self, canvas: Canvas, frame: OverlayFrame) -> None:
        for owner, box in frame.boxes.items():
            canvas.dark_border(box)
            canvas.outline(box, colour_of(owner, frame.values, self._layout), TINT)
