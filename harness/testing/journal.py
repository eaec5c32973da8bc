"""A console that remembers each frame's input and RAM, so that a test can become a movie."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from emu import Button, Console, JamError, PowerOn
from harness.game.build import Build
from harness.game.symbols.banks import on_reaching
from harness.movies import Input, Movie
from harness.traces.encoder import Encoder, Sampled


class _Page(NamedTuple):
    """One frame, and through `before` all the earlier ones. Saved states share these."""

    number: int = 0
    row: Input = Input()
    opening: Input = Input()
    """The row without the changes that were made once the frame was under way."""
    sample: bytes | None = None
    before: "_Page | None" = None


class JournalledConsole(Console):
    def __init__(self, build: Build, power_on: PowerOn) -> None:
        super().__init__(build.rom, power_on=power_on)
        self._build = build
        self._page = _Page()  # of the frame under way
        self._frame_began = self.cycle
        self._saved: dict[int, tuple[_Page, int]] = {}
        self._encoder = Encoder(build.layout)
        self._label = build.layout.sample_at if build.layout else None
        self._hooks = ExitStack()
        if self._label:
            self._hooks.enter_context(on_reaching(self, self._label, self._sample_now))

    def set_buttons(self, buttons: Button | int, port: int = 0) -> None:
        super().set_buttons(buttons, port)
        row = self._turn().row
        row = row._replace(pad2=int(buttons)) if port else row._replace(pad1=int(buttons))
        self._write(row, opens_frame=self.cycle == self._frame_began)

    def reset(self) -> None:
        row = self._turn().row
        super().reset()
        self._write(row._replace(reset=True), opens_frame=True)

    def power_cycle(self) -> None:
        row = self._turn().row
        super().power_cycle()
        self._write(row._replace(power=True), opens_frame=True)

    def run_frames(self, count: int = 1) -> None:
        if self._label or count <= 0:
            super().run_frames(count)
        else:
            for _ in range(count):
                page = self._turn()
                super().run_frames(1)
                self._page = page._replace(sample=self._encoder.sample(self.memory))
        self._frame_began = self.cycle

    def save_state(self) -> bytes:
        state = super().save_state()
        self._saved[hash(state)] = self._turn(), self._frame_began
        return state

    def load_state(self, state: bytes) -> None:
        super().load_state(state)
        self._page, self._frame_began = self._saved.get(hash(bytes(state)), (_Page(), self.cycle))

    def _write(self, row: Input, opens_frame: bool) -> None:
        self._page = self._page._replace(row=row)
        if opens_frame:
            self._page, self._frame_began = self._page._replace(opening=row), self.cycle

    def _sample_now(self) -> None:
        self._page = self._turn()._replace(sample=self._encoder.sample(self.memory))

    def _turn(self) -> _Page:
        """To the present frame's page. Frames can end inside any run, so do this first."""
        while (page := self._page).number < self.frame:
            held = Input(page.row.pad1, page.row.pad2)
            self._page = _Page(page.number + 1, held, held, None, page)
        return page

    def _pages(self) -> list[_Page]:
        return list(_backwards(self._turn()))[::-1]

    def _finished_frames(self) -> list[Sampled]:
        return [Sampled(page.number, page.row, page.sample) for page in self._pages()[:-1]]

    def _movie(self, path: Path) -> tuple[Movie, bool]:
        """The input so far, the frame under way included; and whether it leads to this very state.

        Buttons that change in mid-frame may come before the game reads the pad, or after. A row
        cannot say which, so both are tried. Nothing will do if the test wrote to RAM, say.
        """
        pages = self._pages()
        readings = [page.row for page in pages], [page.opening for page in pages]
        exact = next(filter(self._leads_here, readings), None)
        return Movie(path, lambda: iter(exact or readings[0])), exact is not None

    def _leads_here(self, rows: list[Input]) -> bool:
        replayed = self._build.console(self.power_on)
        with suppress(JamError):
            for row in rows[:-1]:
                row.run_frame(replayed)
            rows[-1].apply(replayed)
            while replayed.cycle < self.cycle and replayed.frame <= self.frame:
                replayed.step()
        same_ram = replayed.memory[:0x800] == self.memory[:0x800]
        return same_ram and replayed.registers == self.registers


def _backwards(page: _Page | None) -> Iterator[_Page]:
    while page:
        yield page
        page = page.before
