"""Writes a first suite for a game. The `.in` files beside this one are its templates."""

import json
import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path, PurePosixPath
from string import Template

import tomlkit

from emu import Button
from harness.game.build import Build
from harness.game.layouts.guess import Entries, guess_entries
from harness.movies import FCEUX_START_OFFSET, Input, write_movie
from harness.run import Recording, Run, Start
from harness.suites import Suite, load_settings
from harness.suites.settings import LAYOUT_NAME, SETTINGS_NAME
from harness.support.errors import HarnessError
from harness.support.output import replacing, with_folder
from harness.support.shell import command_line
from harness.testing.configuration import GOLDENS_FOLDER
from harness.testing.goldens import Goldens
from harness.testing.nes import Nes
from harness.traces import TRACE_SUFFIX, trace_of, write_trace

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
ROWS = tuple(Input(int(buttons)) for buttons, frames in SCRIPT for _ in range(frames))
UNKNOWN_SOURCE = "${{ vars.NES_HARNESS }}"


@dataclass
class Starter:
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def wants(self, path: Path) -> bool:
        """Says whether a file is ours to write, and if so makes its folder."""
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
    regress = command_line("regress", PurePosixPath(folder))
    if (folder / SETTINGS_NAME).exists() and not load_settings(folder).rom.samefile(rom):
        raise HarnessError(
            "is for another ROM; choose another folder with --dir", folder / SETTINGS_NAME
        )

    Run(build, Recording(Start(offset=FCEUX_START_OFFSET), ROWS)).play()  # a crash writes nothing

    paths = {
        key: _relative(path, folder) for key, path in [("rom", rom), ("symbols", symbols)] if path
    }
    profile = command_line("profile", PurePosixPath(folder))
    settings = tomlkit.dumps(paths)
    starter.fill(
        folder / SETTINGS_NAME, "suite.toml", regress=regress, profile=profile, paths=settings
    )
    if variables or tables:
        entries = _layout_text(variables, tables)
        starter.fill(folder / LAYOUT_NAME, "layout.toml", regress=regress, entries=entries)
    else:
        why = build.symbols.missing_reason or f"{build.symbols.file} names no variable"
        starter.notes.append(f"no layout, so the goldens are of raw RAM: {why}")
    suite = load_settings(folder)
    configured = suite.build()
    _record(starter, suite, configured)
    example = f'nes["{next(iter(variables))}"]' if variables else "nes.memory[0x0030]"
    test = folder / "test_game.py"
    if not os.path.lexists(test):  # its goldens come first, so that it is never without them
        _record_tests(starter, suite, configured, folder / GOLDENS_FOLDER / test.stem)
    starter.fill(test, "test_game.py", example=example)
    _write_workflow(starter, folder, rom)
    return starter


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _layout_text(variables: Entries, tables: dict[str, Entries]) -> str:
    def one_a_line(entries: Entries) -> Entries:
        return {name: _inline(entry) for name, entry in entries.items()}

    document = tomlkit.document()
    if variables:
        document["variables"] = one_a_line(variables)
    for name, entries in tables.items():
        table = tomlkit.table(is_super_table=False)
        if "slots" in entries:
            table["slots"] = entries["slots"]
        if len(entries["fields"]) > 1:
            table.add(tomlkit.comment('live = "a field that is 0 in an unused slot"'))
        table["fields"] = one_a_line(entries["fields"])
        document.setdefault("tables", tomlkit.table(is_super_table=True))[name] = table
    return document.as_string()


def _inline(entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    table = tomlkit.inline_table()
    table.update(entry)
    return table


def _record(starter: Starter, suite: Suite, build: Build) -> None:
    path = suite.folder / "start.fm2"
    if starter.wants(path):
        console = suite.start.console(build.cartridge)
        write_movie(path, console, build.rom.stem, FCEUX_START_OFFSET, ROWS)
    if starter.wants(golden := path.with_suffix(TRACE_SUFFIX)):
        write_trace(trace_of(Run(build, suite.recording(suite.movie(path)))), golden)


def _record_tests(starter: Starter, suite: Suite, build: Build, folder: Path) -> None:
    def played(test: str, steps: int) -> Nes:
        nes = Nes(suite, build, Goldens(folder / test, folder, update=True), suite.folder)
        for buttons, frames in SCRIPT[:steps]:
            nes.hold(buttons, frames)
        return nes

    if starter.wants(folder / "test_the_first_screen.png"):
        played("test_the_first_screen", steps=1).assert_screenshot()
    if starter.wants(folder / f"test_walking_right{TRACE_SUFFIX}"):
        played("test_walking_right", steps=4).assert_golden()


def _write_workflow(starter: Starter, folder: Path, rom: Path) -> None:
    shown = PurePosixPath(folder)
    make = _quoted(f"make {shlex.quote(Path(os.path.relpath(rom)).as_posix())}")
    source = _git_source()
    has_makefile = any(Path(name).is_file() for name in ("Makefile", "makefile"))
    starter.fill(
        WORKFLOW,
        "workflow.yml",
        source=_quoted(source or UNKNOWN_SOURCE),
        build=f"      - run: {make}" if has_makefile else "      # Build the ROM here.",
        regress=_quoted(command_line("regress", shown, "--html", "nes-failures.html")),
        pytest=_quoted(command_line(shown, program="pytest")),
    )
    if WORKFLOW in starter.written and source is None:
        advice = "set the repository variable NES_HARNESS to git+URL of nes-harness"
        starter.notes.append(f"for {WORKFLOW.as_posix()}, {advice}")


def _quoted(text: str) -> str:
    """Quotes for YAML, which reads JSON's strings."""
    return json.dumps(text, ensure_ascii=False)


def _git_source() -> str | None:
    """Gives where this copy came from, if that is a repository which CI could reach too."""
    with suppress(PackageNotFoundError, KeyError):
        origin = json.loads(distribution("nes-harness").read_text("direct_url.json") or "{}")
        if origin["url"].startswith("https:"):
            return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None
