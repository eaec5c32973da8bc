"""Draws overlays for the collision routines, in the lab or in any game that links them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import combinations

import numpy as np

from emu import Console, Visit
from emu.hardware import STACK_PAGE
from harness.game.build import Build
from harness.lab.rules import HEIGHT, PAIR_ROUTINES, SLOTS, WIDTH, Pair
from harness.overlays import Overlay, OverlayFrame
from harness.overlays.canvas import BAD, BRIGHT, DIM, FAINT, Canvas, Colour, Rectangle
from harness.overlays.panel import GAP, Panel
from harness.run import Run
from harness.support.errors import HarnessError
from harness.support.wording import count

REQUIREMENT = "the lab, or a game with its collision routines and a layout"
TESTED: Colour = (255, 225, 40)
CLEAR: Colour = (60, 230, 255)
SOLID: Colour = (215, 140, 255)
GRID_SIZE = 100  # pixels, however many actors there are


def collision_overlays(build: Build) -> list[Overlay]:
    return [Pairs(build), Probes(build)]


def _addresses(build: Build, *names: str) -> list[int]:
    """Returns the addresses of these symbols, or an empty list if any is missing."""
    try:
        # A game with no layout is played without a look at its symbols.
        return [build.symbols.value(name) for name in names] if build.layout else []
    except HarnessError:
        return []


class Pairs(Overlay):
    """Shows the pairs tested: those whose slots were in X and Y as the CPU passed `box_test`."""

    name, summary, key = "pairs", "pairs tested and skipped", "F6"
    marks_picture = True
    panel_width = 300

    def __init__(self, build: Build) -> None:
        self._arrays = _addresses(build, "actor_kind", "actor_x", "actor_y", "actor_w", "actor_h")
        self._on_hit = _addresses(build, "on_hit")
        self._routines = {
            routine: found
            for routine in PAIR_ROUTINES
            if (found := _addresses(build, routine, f"{routine}::box_test"))
        }
        if not (self._arrays and self._on_hit and self._routines):
            self.missing_requirement = REQUIREMENT
        self._visits: list[Visit] = []
        self._begun: tuple[str, dict[int, Rectangle]] | None = None
        self.on_update()

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        self._begun = None
        self.on_update()
        console, box_tests = run.console, [box_test for _, box_test in self._routines.values()]
        with ExitStack() as watches:
            self._visits = watches.enter_context(console.record_visits(box_tests + self._on_hit))
            for routine, (start, _) in self._routines.items():
                watches.enter_context(console.hook(start, partial(self._begin, console, routine)))
            yield

    def _begin(self, console: Console, routine: str) -> None:
        kinds, *parts = (console.memory[array : array + SLOTS] for array in self._arrays)
        boxes = {s: Rectangle(*(part[s] for part in parts)) for s in range(SLOTS) if kinds[s]}
        self._begun = routine, boxes
        self._visits.clear()

    def on_update(self) -> None:
        visits = self._visits if self._begun else []
        self.routine, self.boxes = self._begun or ("", {})
        self.hits: set[Pair] = {(each.x, each.y) for each in visits if each.pc in self._on_hit}
        self.tested: set[Pair] = {(each.x, each.y) for each in visits}
        self._begun = None

    @property
    def skipped(self) -> set[Pair]:
        return set(combinations(self.boxes, 2)) - self.tested

    def draw(self, canvas: Canvas, frame: OverlayFrame) -> None:
        for i, j in sorted(self.tested):
            if i in self.boxes and j in self.boxes:
                canvas.join(self.boxes[i], self.boxes[j], BRIGHT)
                for slot in (i, j) if (i, j) in self.hits else ():
                    canvas.ring(self.boxes[slot], BAD)

    def write(self, panel: Panel, frame: OverlayFrame) -> None:
        """Draws a grid, with a row for the lower slot of a pair and a column for the higher."""
        skipped = self.skipped
        panel.heading(
            "pairs",
            (self.routine, BRIGHT),
            (f"{len(self.tested)} tested", TESTED),
            (f"{len(skipped)} skipped", DIM),
            (count(len(self.hits), "hit"), BAD),
        )
        height = min(GRID_SIZE // max(len(self.boxes) - 1, 1), 7)
        cell = np.pad(np.ones((height - 1, 2 * height - 1), np.bool_), (0, 1))
        slots = list(self.boxes)
        for pairs, colour in ((skipped, FAINT), (self.tested, TESTED), (self.hits, BAD)):
            if pairs and len(slots) > 1:
                grid = np.array([[(i, j) in pairs for j in slots[1:]] for i in slots[:-1]])
                panel.canvas.paint_mask(panel.left, panel.y + 2, np.kron(grid, cell), colour)
        panel.y += GRID_SIZE - GAP


class Probes(Overlay):
    """Shows each rectangle that `probe` was asked about, and the answer that it gave in carry."""

    name, summary, key = "probes", "probes, clear and solid", "F7"
    marks_picture = True
    panel_width = 300

    def __init__(self, build: Build) -> None:
        edges = (f"probe_{edge}" for edge in ("left", "right", "top", "bottom"))
        self._addresses = _addresses(build, "probe", *edges)
        if not self._addresses:
            self.missing_requirement = REQUIREMENT
        self.probes: list[tuple[Rectangle, bool]] = []

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        console, returns = run.console, set()
        self._pending: Rectangle | None = None
        self._completed: list[tuple[Rectangle, bool]] = []
        self.probes = []

        def on_call() -> None:
            s, memory = console.registers.s, console.memory
            self._pending = self._rectangle(console)
            caller = (memory[STACK_PAGE[s + 1 & 0xFF]] | memory[STACK_PAGE[s + 2 & 0xFF]] << 8) + 1
            if caller not in returns:
                returns.add(caller)
                hooks.enter_context(console.hook(caller & 0xFFFF, on_return))

        def on_return() -> None:
            if self._pending:
                self._completed.append((self._pending, console.registers.carry))
                self._pending = None

        with ExitStack() as hooks:
            hooks.enter_context(console.hook(self._addresses[0], on_call))
            yield

    def _rectangle(self, console: Console) -> Rectangle:
        """Reads the probed area. Edges wrap outside the level, but the left has a high byte."""
        left_at, *others = self._addresses[1:]
        left = int.from_bytes(console.memory[left_at : left_at + 2], "little", signed=True)
        right, top, bottom = (console.memory[address] for address in others)
        w, h = (right - left) % WIDTH + 1, (bottom - top) % 256 + 1
        return Rectangle(left, top - 256 if top >= HEIGHT and bottom < top else top, w, h)

    def on_update(self) -> None:
        self.probes, self._completed = self._completed, []

    def draw(self, canvas: Canvas, frame: OverlayFrame) -> None:
        for area, solid in sorted(self.probes, key=lambda probe: probe[1]):
            canvas.outline(area, SOLID if solid else CLEAR)

    def write(self, panel: Panel, frame: OverlayFrame) -> None:
        solid = sum(solid for _, solid in self.probes)
        panel.heading(
            "probes", (f"{len(self.probes) - solid} clear", CLEAR), (f"{solid} solid", SOLID)
        )
