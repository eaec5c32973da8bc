"""Shows what a golden says of this frame: its boxes over the actual ones, and what differs."""

from harness.overlays.canvas import BRIGHT, DIM, GOOD, WRONG, Canvas
from harness.overlays.frame import OverlayFrame
from harness.overlays.overlay import Overlay
from harness.overlays.panel import Panel
from harness.traces.snapshots import TraceSnapshots

MOST_LISTED = 5


class Expected(Overlay):
    name, summary, key = "expected", "what the golden expects", "F8"
    marks_picture = True
    panel_width = 400

    def __init__(self, golden: TraceSnapshots | None) -> None:
        if golden is None:
            self.missing_requirement = "a golden, given with --expect"

    def draw(self, canvas: Canvas, frame: OverlayFrame) -> None:
        wrong = frame.wrong_boxes
        for owner, box in frame.expected_boxes.items():
            canvas.dashes(box, WRONG if owner in wrong else BRIGHT)
        for box in wrong.values():
            canvas.ring(box, WRONG)

    def write(self, panel: Panel, frame: OverlayFrame) -> None:
        if frame.expected is None:
            panel.heading("golden", ("has nothing for this frame", DIM))
        elif not frame.differences:
            panel.heading("golden", ("agrees", GOOD))
        else:
            hidden = len(frame.differences) - MOST_LISTED
            panel.heading("golden", ("differs", WRONG), ("its boxes are the dashed ones", DIM))
            for each in frame.differences[:MOST_LISTED]:
                values = f"expected {each.expected}, got {each.got}"
                panel.line((each.what, WRONG), (values, BRIGHT))
            if hidden > 0:
                panel.line((f"and {hidden:,} more", DIM))
