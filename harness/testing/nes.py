"""What the `nes` fixture gives a test."""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path

from emu import Button, CallResult, Console, CycleLimitError, PowerOn
from emu.hardware import FRAME_CYCLES
from harness.analysis.origins import explain
from harness.game.build import Build
from harness.game.game import DEFAULT_CYCLE_LIMIT, Game, TableView
from harness.game.symbols import Symbols
from harness.game.symbols.code import NOT_ROM, CodeAddress
from harness.movies import MOVIE_SUFFIX, Recorder, load_movie
from harness.support.errors import HarnessError
from harness.support.output import with_folder, writing
from harness.support.shell import command_line
from harness.support.wording import count, unknown
from harness.testing import screenshots
from harness.testing.journal import JournalledConsole
from harness.traces import TRACE_SUFFIX, diff_with_golden, is_replaceable, write_trace
from harness.traces.report import describe
from harness.traces.stream import TraceStream, origin_of

__tracebackhide__ = True  # a failure is best shown at the line of the user's test

Buttons = Button | int | str

DEFAULT_FRAME_LIMIT = 600
UPDATE_ADVICE = "pytest --nes-update writes it"


class Nes(JournalledConsole):
    """A `Console` that also goes by name.

    nes.run_until(lambda: nes["lives"] == 3)
    nes.hold("Right+A", frames=60)
    assert nes.table("actors")[0].x == 100
    nes.assert_golden()
    """

    def __init__(
        self, build: Build, power_on: PowerOn, *, goldens: Path, failures: Path, update: bool
    ) -> None:
        """`goldens` is the path of the test's goldens, less the ending; `failures` is a folder."""
        super().__init__(build, power_on)
        self._game = Game(self, build.symbols, build.layout)
        self._goldens, self._failures, self._update = goldens, failures, update

    def __repr__(self) -> str:
        return f"<{self._build.rom.name} after {count(self.frame, 'frame')}>"

    # By name

    @property
    def symbols(self) -> Symbols:
        return self._game.symbols

    def __getitem__(self, name: str) -> int:
        return self._game[name]

    def __setitem__(self, name: str, value: int | str) -> None:
        self._game[name] = value

    def table(self, name: str) -> TableView:
        return self._game.table(name)

    def read(self, name: str, size: int | None = None) -> bytes:
        return self._game.read(name, size)

    def write(self, name: str, data: bytes) -> None:
        self._game.write(name, data)

    # Playing

    def set_buttons(self, buttons: Buttons, port: int = 0) -> None:
        super().set_buttons(_parse_buttons(buttons) if isinstance(buttons, str) else buttons, port)

    def hold(self, buttons: Buttons, frames: int = 1, *, port: int = 0) -> None:
        """Holds exactly these buttons for some frames, and then lets go of all on that pad."""
        self.set_buttons(buttons, port)
        self.run_frames(frames)
        self.set_buttons(0, port)

    def play(self, movie: Path | str) -> None:
        """Runs a movie's rows from where the console is, and then lets go of the pads."""
        for _ in load_movie(movie).play(self):
            pass
        self.set_buttons(0, port=0)
        self.set_buttons(0, port=1)

    def run_until(
        self,
        address: str | Callable[[], object] | int | Iterable[int],
        *,
        max_frames: int = DEFAULT_FRAME_LIMIT,
        max_cycles: int | None = None,
    ) -> int:
        """Runs to a label, an address, or the end of a frame where a function gives true.

        Returns the cycles that took. `max_cycles`, if given, replaces `max_frames`.
        """
        limit = max_frames * FRAME_CYCLES if max_cycles is None else max_cycles
        if isinstance(address, bool):
            raise TypeError("run_until needs a function, as in: lambda: nes['lives'] == 3")
        if isinstance(address, str):
            return self._game.run_until(address, max_cycles=limit)
        if not callable(address):
            return super().run_until(address, max_cycles=limit)
        start, frames = self.cycle, limit // FRAME_CYCLES
        for _ in range(frames):
            if address():
                break
            self.run_frames(1)
        else:
            if not address():
                raise CycleLimitError(
                    f"the condition was still false after {count(frames, 'frame')}"
                )
        return self.cycle - start

    def call(
        self,
        address: str | int,
        *,
        a: int = 0,
        x: int = 0,
        y: int = 0,
        carry: bool = False,
        max_cycles: int = DEFAULT_CYCLE_LIMIT,
    ) -> CallResult:
        if isinstance(address, str):
            return self._game.call(address, a=a, x=x, y=y, carry=carry, max_cycles=max_cycles)
        return super().call(address, a=a, x=x, y=y, carry=carry, max_cycles=max_cycles)

    # Comparing

    def assert_golden(self, name: str = "") -> None:
        """Compares the trace of every frame so far with the test's golden."""
        path, diff = self._golden(name, TRACE_SUFFIX), None
        if path.exists():
            try:
                diff = diff_with_golden(path, self._trace())
            except HarnessError:
                if not (self._update and is_replaceable(path)):
                    raise
        if diff and diff.same:
            return
        if self._update:
            write_trace(self._trace(), with_folder(path))
            return
        actual = self._failures / path.name
        write_trace(self._trace(), with_folder(actual))
        if diff is None:
            raise AssertionError(f"there is no golden {path}; {UPDATE_ADVICE}")
        movie, exact = self._movie(path)
        writer = explain(diff, self._build, movie, self.power_on) if exact else None
        lines = describe(diff, writer.describe() if writer else [])
        raise AssertionError("\n".join([*lines, f"  expected {path}", f"  got      {actual}"]))

    def assert_screenshot(self, name: str = "") -> None:
        """Compares the screen, pixel for pixel, with the test's picture."""
        path, screen, found = self._golden(name, ".png"), self.screen, None
        if path.exists():
            found = screenshots.difference(screenshots.read_png(path, screen), screen)
            if found is None:
                return
        if self._update:
            screenshots.write_png(screen, path)
        elif found is None:
            raise AssertionError(f"there is no screenshot {path}; {UPDATE_ADVICE}")
        else:
            words, marked = found
            screenshots.write_png(marked, self._failures / "difference.png")
            raise AssertionError(f"the screen is not {path}: {words}; difference.png marks them")

    def leave_evidence(self) -> list[str]:
        """Writes the screen, the input and a saved state, and gives lines that say where."""
        pc, folder = self.registers.pc, self._failures
        movie, exact = self._movie(folder / f"input{MOVIE_SUFFIX}")
        offset = self.prg_offset(pc)
        try:
            screenshots.write_png(self.screen, folder / "screen.png")
            with writing(folder):
                (folder / "console.state").write_bytes(Console.save_state(self))
            with Recorder(movie.path, self, self._build.rom.stem) as recorder:
                recorder.extend(movie.rows())
            site = self._build.code.site(CodeAddress(pc, NOT_ROM if offset is None else offset))
        except HarnessError as error:
            return [f"no evidence was kept: {error}"]
        lines = [
            f"after {count(self.frame, 'frame')}, the CPU is in {site}",
            f"screen: {folder / 'screen.png'}",
            f"replay: {command_line('play', self._build.rom.resolve(), '--movie', movie.path)}",
        ]
        if not exact:
            lines.append("  the test did more than press buttons, so that replay is not exact;")
            lines.append(f"  load_state() takes {folder / 'console.state'}")
        return lines

    def _golden(self, name: str, suffix: str) -> Path:
        return self._goldens.with_name(".".join(filter(None, (self._goldens.name, name))) + suffix)

    def _trace(self) -> TraceStream:
        layout = self._build.layout
        frames = self._finished_frames()
        if all(frame.sample is None for frame in frames):
            raise HarnessError("no frame has been sampled yet, so a golden would hold nothing")
        return TraceStream(layout, origin_of(self, layout, self._goldens.name), iter(frames))


def _parse_buttons(text: str) -> Button:
    names = {name.capitalize(): button for name, button in Button.__members__.items()}
    words = text.replace("+", " ").replace("|", " ").split()
    for word in words:
        if word.capitalize() not in names:
            raise HarnessError(unknown("button", word, names))
    return reduce(operator.or_, (names[word.capitalize()] for word in words), Button(0))
