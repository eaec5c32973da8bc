"""What a golden says of this frame: its boxes over the actual ones, and what differs."""

from harness.overlays.canvas import BRIGHT, DIM, GOOD, WRONG, Canvas
from harness.overlays.overlay import Overlay, OverlayFrame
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

    def draw(self, canvas: Canvas, sight: OverlayFrame) -> None:
        wrong = sight.wrong_boxes
        for owner, box in sight.expected_boxes.items():
            canvas.dashes(box, WRONG if owner in wrong else BRIGHT)
        for box in wrong.values():
            canvas.ring(box, WRONG)

    def write(self, panel: Panel, sight: OverlayFrame) -> None:
        if sight.expected is None:
            panel.heading("golden", ("has nothing for this frame", DIM))
        elif not sight.differences:
            panel.heading("golden", ("agrees", GOOD))
        else:
            hidden = len(sight.differences) - MOST_LISTED
            panel.heading("golden", ("differs", WRONG), ("its boxes are the dashed ones", DIM))
            for each in sight.differences[:MOST_LISTED]:
                values = f"expected {each.expected}, got {each.got}"
                panel.line((each.what, WRONG), (values, BRIGHT))
            if hidden > 0:
                panel.line((f"and {hidden:,} more", DIM))
