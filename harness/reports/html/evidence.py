"""Replays one recording for what the page shows of it: pictures, cycles, and fields over time."""

import io
import warnings
from array import array
from contextlib import suppress
from dataclasses import dataclass, field

from PIL import Image

from emu import Console
from harness.game.build import Build
from harness.movies import Movie
from harness.overlays import OverlayFrame, OverlayRenderer
from harness.overlays.canvas import HEIGHT, WIDTH
from harness.reports.html.plots import Plot, cycles_plot, field_plot
from harness.suites import Outcome, Result, Suite
from harness.support.errors import CrashError, HarnessError
from harness.traces import Difference
from harness.traces.snapshots import Snapshot, TraceSnapshots
from harness.traces.trace import GLOBAL, SlotId

FRAMES_AROUND = 90  # plotted on either side of the first that is wrong
MOST_PLOTS = 4
SCALE = 2
CLOSE_SCALE, CLOSE_WIDTH, CLOSE_HEIGHT = 8, 48, 60


@dataclass
class Evidence:
    """Pictures are PNG files."""

    frames: int = 0
    last_picture: bytes = b""
    cycles: Plot | None = None
    budget: int = 0
    wrong_picture: bytes = b""
    close_up: bytes = b""
    has_boxes: bool = False
    plots: list[Plot] = field(default_factory=list)


def gather(suite: Suite, build: Build, result: Result) -> Evidence:
    evidence = Evidence()
    if result.case.movie:
        try:
            _replay(suite, build, suite.movie(result.case.movie), result, evidence)
        except HarnessError as error:  # one recording's pictures must not cost the page
            if result.outcome is not Outcome.ERROR:  # if it is, the result already says why
                warnings.warn(f"the report has no pictures of it: {error}", stacklevel=1)
    return evidence


def _replay(suite: Suite, build: Build, movie: Movie, result: Result, evidence: Evidence) -> None:
    console = Console(suite.rom, power_on=movie.power_on(suite.power_on))
    failed = result.outcome is Outcome.FAILED
    differences = result.diff.differences if failed and result.diff else []
    golden = TraceSnapshots(result.case.golden) if differences else None
    view = OverlayRenderer(build, console, golden=golden, budget=suite.frame_budget)
    view.choose(["cycles"])
    values = list(filter(_is_of_a_value, differences))
    histories = [_History(difference) for difference in values[:MOST_PLOTS]]
    cycles = array("i")
    with suppress(CrashError):  # the result tells of it, and the pictures lead up to it
        for frame in view.follow(movie, range(movie.length())):
            cycles.append(view.cycles.latest)
            if watching := [history for history in histories if frame in history.frames]:
                sight = view.sight()
                for history in watching:
                    history.add(sight)
            if frame == result.frame:
                _picture_fault(view, evidence)
    evidence.frames, evidence.budget = len(cycles), view.cycles.budget
    evidence.last_picture = _png(Image.fromarray(console.screen))
    evidence.cycles = cycles_plot(cycles, evidence.budget, result.frame) if cycles else None
    evidence.plots = [history.plot() for history in histories]


def _is_of_a_value(difference: Difference) -> bool:
    return difference.frame is not None and bool(difference.table or difference.field)


class _History:
    """One field's expected and actual values, around the frame at which they part."""

    def __init__(self, difference: Difference) -> None:
        self._difference, self._frame = difference, difference.frame or 0
        self._owner = SlotId(difference.table, difference.slot or 0) if difference.table else GLOBAL
        self.frames = range(max(0, self._frame - FRAMES_AROUND), self._frame + FRAMES_AROUND)
        self._series: dict[str, list[str | None]] = {"actual": [], "expected": []}

    def add(self, sight: OverlayFrame) -> None:
        self._series["actual"].append(self._value(sight.scene) if sight.is_sampled else None)
        self._series["expected"].append(self._value(sight.expected) if sight.expected else None)

    def plot(self) -> Plot:
        return field_plot(self._difference.what, self.frames.start, self._series, self._frame)

    def _value(self, scene: Snapshot) -> str | None:
        if self._difference.field is None:
            return "live" if self._owner in scene else "empty"
        return scene.get(self._owner, {}).get(self._difference.field)


def _picture_fault(view: OverlayRenderer, evidence: Evidence) -> None:
    before = [overlay.name for overlay in view.on]
    view.choose(
        name for name in ("boxes", "expected") if not view.overlays[name].missing_requirement
    )
    sight = view.sight()
    evidence.wrong_picture = _png(view.paint(SCALE, panel=False).image)
    evidence.has_boxes = bool(sight.boxes or sight.expected_boxes)
    if box := next((box for box in sight.wrong_boxes.values() if box.on_screen), None):
        x, y = box.centre
        left = max(0, min(round(x - CLOSE_WIDTH / 2), WIDTH - CLOSE_WIDTH))
        top = max(0, min(round(y - CLOSE_HEIGHT / 2), HEIGHT - CLOSE_HEIGHT))
        left, top, w, h = (CLOSE_SCALE * n for n in (left, top, CLOSE_WIDTH, CLOSE_HEIGHT))
        enlarged = view.paint(CLOSE_SCALE, panel=False).image
        evidence.close_up = _png(enlarged.crop((left, top, left + w, top + h)))
    view.choose(before)


def _png(image: Image.Image) -> bytes:
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return stream.getvalue()
