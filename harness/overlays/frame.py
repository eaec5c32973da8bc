"""Gathers what the overlays draw from: a frame's values and boxes, and the golden's."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from harness.game.layouts import Layout
from harness.game.layouts.expressions import Value
from harness.overlays.canvas import Rectangle
from harness.run import Frame, Probe, Run
from harness.support.errors import HarnessError
from harness.traces import Difference
from harness.traces.cells import header_of
from harness.traces.differences import diff_snapshots
from harness.traces.snapshots import SnapshotState, TraceSnapshots, snapshot_of
from harness.traces.trace import SlotId, Snapshot

FURTHEST = 1 << 20  # pixels; far off any screen


@dataclass(frozen=True)
class OverlayFrame:
    values: Snapshot
    is_sampled: bool
    """Whether they are of a finished update, as a trace's are, and not just of RAM as it is."""
    boxes: dict[SlotId, Rectangle]
    expected: Snapshot | None = None
    """The golden's. None where there is no golden, or nothing in it to compare."""
    expected_boxes: dict[SlotId, Rectangle] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)

    @property
    def wrong_boxes(self) -> dict[SlotId, Rectangle]:
        """Gives the boxes of all that differs in any field, the first difference first."""
        if self.expected is None:
            return {}
        boxes = self.expected_boxes | self.boxes
        differing = [SlotId(each.table or "", each.slot or 0) for each in self.differences]
        moved = [who for who in boxes if self.boxes.get(who) != self.expected_boxes.get(who)]
        return {owner: boxes[owner] for owner in differing + moved if owner in boxes}


class LatestUpdate(Probe):
    """Keeps the game's latest sample, which a lag frame leaves as it was."""

    def __init__(self, run: Run, golden: TraceSnapshots | None) -> None:
        self._run, self._golden = run, golden
        self._sample: bytes | None = None

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        self._sample = None
        yield

    def on_frame(self, frame: Frame) -> None:
        self._sample = frame.sample or self._sample

    def read(self) -> OverlayFrame:
        """Reads the values of that update; or if none was seen, RAM as it stands."""
        run, sample, golden = self._run, self._sample, self._golden
        layout, number = run.build.layout, run.frame - 1
        values = snapshot_of(
            run.sampler.by_address(sample) if sample else run.console.memory, layout
        )
        frame = OverlayFrame(values, bool(sample), boxes_in(values, layout))
        if not (golden and sample and (expected := golden.in_frame(number, run.update_frames))):
            return frame
        return replace(
            frame,
            expected=expected,
            expected_boxes=boxes_in(expected, layout),
            differences=diff_snapshots(
                golden.header, expected, header_of(layout, {}), values, number
            ),
        )


def boxes_in(values: Snapshot, layout: Layout | None) -> dict[SlotId, Rectangle]:
    """Gives each box by its slot. A thing that is kept in variables is slot 0 of its name."""
    boxes, state = {}, SnapshotState(values)
    for name, rule in layout.boxes.items() if layout else ():
        table = layout.tables.get(name) if layout else None
        for slot in state.live_slots(table) if table else [0]:
            try:
                x, y, w, h = (
                    _pixels(part(state, slot)) for part in (rule.x, rule.y, rule.w, rule.h)
                )
                boxes[SlotId(name, slot)] = Rectangle(x, y, max(w, 1), max(h, 1))
            except HarnessError as error:  # a golden from another layout, or a division by zero
                warnings.warn(f"a box of {name} is not drawn: {error}", stacklevel=1)
    return boxes


def _pixels(value: Value) -> int:
    """Rounds down, as a game does when it takes a position's whole part for a sprite."""
    return max(-FURTHEST, min(math.floor(value), FURTHEST))
