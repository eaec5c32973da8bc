"""Writes a first suite for a game. The `.in` files beside this one are its templates."""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from string import Template

from emu import Button
from harness.game.build import Build
from harness.game.layouts.guess import Entries, guess_entries
from harness.movies import FCEUX_START_OFFSET, Input, Movie, Recorder
from harness.suites.suite import LAYOUT_NAME, SETTINGS_NAME, Suite, load_settings
from harness.support.errors import HarnessError
from harness.support.output import replacing, with_folder
from harness.testing.nes import Nes
from harness.testing.plugin import GOLDENS_FOLDER
from harness.traces import TRACE_SUFFIX, Replay, write_trace

WORKFLOW = Path(".github/workflows/nes.yml")
# Past most title screens, and then a walk and a jump. The template's tests begin the same way.
SCRIPT = [
    (0, 120),
    (Button.START, 5),
    (0, 120),
    (Button.RIGHT, 60),
    (Button.RIGHT | Button.A, 30),
    (0, 30),
]
UNKNOWN_SOURCE = "${{ vars.NES_HARNESS }}"


@dataclass
class Starter:
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def wants(self, path: Path) -> bool:
        """Whether the file is ours to write. If so, its folder is made."""
        if os.path.lexists(path):
            self.kept.append(path)
            return False
        self.written.append(with_folder(path))
        return True

    def fill(self, path: Path, template: str, **values: str) -> None:
        if self.wants(path):
            text = Path(__file__).with_name(f"{template}.in").read_text(encoding="utf-8")
            with replacing(path) as stream:
                stream.write(Template(text).substitute(values).rstrip() + "\n")


def write_starter(rom: Path, symbols: Path | None, folder: Path) -> Starter:
    build, starter = Build(rom, symbols=symbols), Starter()
    variables, tables = guess_entries(build.symbols, bool(build.cartridge.prg_ram_size))
    shown = shlex.quote(folder.as_posix())
    if (folder / SETTINGS_NAME).exists() and not load_settings(folder).rom.samefile(rom):
        raise HarnessError(
            "is for another ROM; choose another folder with --dir", folder / SETTINGS_NAME
        )

    _try_script(build)

    named = f"symbols = {_relative(symbols, folder)}\n" if symbols else ""
    starter.fill(
        folder / SETTINGS_NAME,
        "suite.toml",
        folder=shown,
        rom=_relative(rom, folder),
        symbols=named,
    )
    if variables or tables:
        entries = "\n".join(_layout_lines(variables, tables))
        starter.fill(folder / LAYOUT_NAME, "layout.toml", folder=shown, entries=entries)
    else:
        why = build.symbols.absence or f"{build.symbols.file} names no variable"
        starter.notes.append(f"no layout, so the goldens are of raw RAM: {why}")
    suite = load_settings(folder)
    configured = suite.build()
    _record(starter, suite, configured)
    example = f'nes["{next(iter(variables))}"]' if variables else "nes.memory[0x0030]"
    test = folder / "test_game.py"
    starter.fill(test, "test_game.py", example=example)
    if test in starter.written:
        _record_tests(starter, suite, configured, folder / GOLDENS_FOLDER / test.stem)
    _write_workflow(starter, shown, rom)
    return starter


def _try_script(build: Build) -> None:
    """A game that crashes is reported before anything is written."""
    for _ in Movie(build.rom, _script_rows, start_offset=FCEUX_START_OFFSET).play(build.console()):
        pass


def _script_rows() -> Iterator[Input]:
    return (Input(int(buttons)) for buttons, frames in SCRIPT for _ in range(frames))


def _relative(path: Path, folder: Path) -> str:
    return _quoted(Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix())


def _quoted(value: object) -> str:
    """JSON's strings and lists are TOML's and YAML's too."""
    return json.dumps(value, ensure_ascii=False)


def _layout_lines(variables: Entries, tables: dict[str, Entries]) -> Iterator[str]:
    def lines(entries: Entries) -> Iterator[str]:
        for name, entry in entries.items():
            if isinstance(entry, dict):
                pairs = ", ".join(f"{word} = {_quoted(value)}" for word, value in entry.items())
                yield f"{key(name)} = {{ {pairs} }}"
            else:
                yield f"{key(name)} = {_quoted(entry)}"

    def key(name: str) -> str:
        return name if name.isascii() else _quoted(name)

    if variables:
        yield "\n[variables]"
        yield from lines(variables)
    for name, table in tables.items():
        yield f"\n[tables.{key(name)}]"
        if "slots" in table:
            yield f"slots = {table['slots']}"
        if len(table["fields"]) > 1:
            yield '# live = "a field that is 0 in an unused slot"'
        yield f"[tables.{key(name)}.fields]"
        yield from lines(table["fields"])


def _record(starter: Starter, suite: Suite, build: Build) -> None:
    path = suite.folder / "start.fm2"
    if starter.wants(path):
        console = build.console(suite.power_on)
        with Recorder(path, console, build.rom.stem, FCEUX_START_OFFSET) as recorder:
            recorder.extend(_script_rows())
    if starter.wants(golden := path.with_suffix(TRACE_SUFFIX)):
        movie = suite.movie(path)
        write_trace(
            Replay(build.console(movie.power_on(suite.power_on)), movie, build.layout), golden
        )


def _record_tests(starter: Starter, suite: Suite, build: Build, folder: Path) -> None:
    def played(test: str, steps: int) -> Nes:
        nes = Nes(build, suite.power_on, goldens=folder / test, failures=folder, update=True)
        for buttons, frames in SCRIPT[:steps]:
            nes.hold(buttons, frames)
        return nes

    if starter.wants(folder / "test_the_first_screen.png"):
        played("test_the_first_screen", steps=1).assert_screenshot()
    if starter.wants(folder / f"test_walking_right{TRACE_SUFFIX}"):
        played("test_walking_right", steps=4).assert_golden()


def _write_workflow(starter: Starter, folder: str, rom: Path) -> None:
    make = _quoted(f"make {shlex.quote(Path(os.path.relpath(rom)).as_posix())}")
    source = _git_source()
    has_makefile = any(Path(name).is_file() for name in ("Makefile", "makefile"))
    starter.fill(
        WORKFLOW,
        "workflow.yml",
        source=_quoted(source or UNKNOWN_SOURCE),
        build=f"      - run: {make}" if has_makefile else "      # Build the ROM here.",
        regress=_quoted(f"nes-harness regress {folder} --html nes-failures.html"),
        pytest=_quoted(f"pytest {folder}"),
    )
    if WORKFLOW in starter.written and source is None:
        advice = "set the repository variable NES_HARNESS to git+URL of nes-harness"
        starter.notes.append(f"for {WORKFLOW.as_posix()}, {advice}")


def _git_source() -> str | None:
    """Where this copy came from, if pip took it from a repository that CI could reach too."""
    with suppress(PackageNotFoundError, KeyError):
        origin = json.loads(distribution("nes-harness").read_text("direct_url.json") or "{}")
        if origin["url"].startswith("https:"):
            return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None
