"""Watches a console for a set of overlays, and paints its frames with those that are on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from emu import Console, JamError
from harness.game.build import Build
from harness.game.layouts.column import CARTRIDGE_RAM, INTERNAL_RAM, covering_spans
from harness.game.symbols.banks import on_reaching
from harness.movies import Movie
from harness.overlays.boxes import Boxes
from harness.overlays.canvas import BRIGHT, Canvas
from harness.overlays.cycles import Cycles
from harness.overlays.expected import Expected
from harness.overlays.overlay import Overlay, OverlayFrame, boxes_in
from harness.overlays.panel import MARGIN, Panel
from harness.overlays.table import Tables
from harness.support.errors import HarnessError
from harness.support.parallel import stop_if_abandoned
from harness.support.wording import unknown
from harness.traces.cells import header_of
from harness.traces.diff import diff_snapshots
from harness.traces.snapshots import TraceSnapshots, snapshot_of

ALL, NONE = "all", "none"
LEAD_IN_FRAMES = 400  # watched before a frame that is jumped to; enough to fill the cycle graph


class OverlayRenderer:
    def __init__(
        self,
        build: Build,
        console: Console,
        *,
        golden: TraceSnapshots | None = None,
        budget: int | None = None,
        extra: Sequence[Overlay] = (),
    ) -> None:
        """`extra` overlays are for one game alone. `budget` is in cycles a frame."""
        self._console, self._golden = console, golden
        self._scout = Console(build.rom)  # now, since the file may be rebuilt while the game runs
        self._layout = layout = build.layout
        self.cycles = Cycles(budget)
        # In the panel's order. The picture is marked in the reverse, so the golden is on top.
        overlays = [Expected(golden), Boxes(layout), self.cycles, *extra, Tables(layout)]
        self.overlays = {overlay.name: overlay for overlay in overlays}
        self.on: list[Overlay] = []
        self.frame = -1
        self._spans = covering_spans(layout.columns) if layout else [slice(0, INTERNAL_RAM.stop)]
        self._ram = bytearray(CARTRIDGE_RAM.stop)
        self._is_sampled = False

    def choose(self, names: Iterable[str]) -> None:
        """Switches on just these. `all` is each that this game can have."""
        chosen = set()
        for name in names:
            if name == ALL:
                chosen |= {
                    overlay for overlay in self.overlays.values() if not overlay.missing_requirement
                }
            elif name in self.overlays:
                if lack := self.overlays[name].missing_requirement:
                    raise HarnessError(f"the {name} overlay needs {lack}")
                chosen.add(self.overlays[name])
            elif name != NONE:
                raise HarnessError(unknown("overlay", name, [*self.overlays, ALL, NONE]))
        self.on = [overlay for overlay in self.overlays.values() if overlay in chosen]

    def toggle(self, name: str) -> None:
        self.choose({overlay.name for overlay in self.on} ^ {name})
        self.jump_to(self.frame)  # with all off it sees nothing, so what it holds may be old

    @property
    def panel_width(self) -> int:
        widest = max((overlay.panel_width for overlay in self.on), default=0)
        return widest and widest + 2 * MARGIN

    @contextmanager
    def watching(self, frame: int) -> Iterator[None]:
        """Run one frame of the console in this."""
        if frame != self.frame + 1:
            self.jump_to(frame - 1)
        self.frame = frame
        label = self._layout.sample_at if self._layout else None
        with ExitStack() as watches:
            for overlay in self.on:
                watches.enter_context(overlay.watching(self._console, frame))
            if label and self.on:
                watches.enter_context(on_reaching(self._console, label, self._end_update))
            yield
            if not label and self.on:
                self._end_update()

    def jump_to(self, frame: int) -> None:
        """The console has got to the end of this frame without being watched."""
        self.frame, self._is_sampled = frame, False
        for overlay in self.overlays.values():
            overlay.forget()

    def follow(self, movie: Movie, frames: range) -> Iterator[int]:
        """Replays a movie from power-on, and stops after each of these frames, which it has."""
        rows = movie.play(self._console)
        for frame in range(frames[-1] + 1):
            stop_if_abandoned()
            if frame < frames.start - LEAD_IN_FRAMES:
                next(rows)
                continue
            with self.watching(frame):
                next(rows)
            if frame in frames:
                yield frame

    def sight(self) -> OverlayFrame:
        """As of the game's latest update; or if none was seen, as RAM stands."""
        scene = snapshot_of(self._ram if self._is_sampled else self._console.memory, self._layout)
        sight = OverlayFrame(scene, self._is_sampled, boxes_in(scene, self._layout))
        if not (self._golden and self._is_sampled and (expected := self._golden.at(self.frame))):
            return sight
        header = header_of(self._layout, {})
        return replace(
            sight,
            expected=expected,
            expected_boxes=boxes_in(expected, self._layout),
            differences=diff_snapshots(self._golden.header, expected, header, scene, self.frame),
        )

    def paint(self, scale: int, panel: bool = True) -> Canvas:
        marks_picture = any(overlay.marks_picture for overlay in self.on)
        screen = self._next_picture() if marks_picture else self._console.screen
        panel_width = self.panel_width if panel else 0
        canvas = Canvas(screen, scale, panel_width)
        if self.on:
            sight = self.sight()
            for overlay in reversed(self.on):
                overlay.draw(canvas, sight)
            if panel_width:
                beside = Panel(canvas)
                beside.line((f"frame {self.frame}", BRIGHT))
                for overlay in self.on:
                    overlay.write(beside, sight)
        return canvas

    def _end_update(self) -> None:
        for span in self._spans:
            self._ram[span] = self._console.memory[span]
        self._is_sampled = True
        for overlay in self.on:
            overlay.end_update()

    def _next_picture(self) -> NDArray[np.uint8]:
        """An update reaches the PPU in the next vblank, so this is the picture that boxes fit."""
        self._scout.load_state(self._console.save_state())
        with suppress(JamError):
            self._scout.run_frames(1)
        return self._scout.screen
