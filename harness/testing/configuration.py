"""Works out which game a test gets, and where its files go."""

import re
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from harness.game.build import Build
from harness.suites import Suite, load_settings
from harness.suites.settings import SETTINGS_NAME
from harness.support.errors import HarnessError
from harness.testing.goldens import Goldens
from harness.testing.nes import Nes

FILES = ("rom", "layout", "symbols")
FAILURES_FOLDER = "nes-failures"
GOLDENS_FOLDER = "goldens"
LONGEST_NAME = 100

BUILDS = pytest.StashKey[dict[tuple[Path | None, ...], Build]]()


def nes_for(test: pytest.Item, temporary: pytest.TempPathFactory) -> Nes:
    config = test.config
    suite, target = _suite(test)
    builds = config.stash.setdefault(BUILDS, {})
    if (key := (suite.rom, suite.layout, suite.symbols)) not in builds:
        builds[key] = suite.build()
    goldens = Goldens(
        test.path.parent
        / GOLDENS_FOLDER
        / test.path.stem
        / _file_name(test.nodeid.partition("::")[2]),
        config.rootpath / FAILURES_FOLDER / _file_name(test.nodeid),
    )
    if config.getoption("nes_update"):
        base = temporary.getbasetemp()  # each of xdist's workers has one inside the run's
        shared = base.parent if hasattr(config, "workerinput") else base
        goldens = replace(goldens, update=True, claims=shared / "nes-goldens")
    return Nes(suite, builds[key], goldens, target)


def _suite(test: pytest.Item) -> tuple[Suite, Path]:
    """Gives the settings, and the folder or ROM that names them on a command line.

    An option comes first, then the nearest suite.toml, then pytest's own configuration.
    """
    config = test.config
    options = {
        key: config.invocation_params.dir / given
        for key in FILES
        if (given := config.getoption(f"nes_{key}"))
    }
    files: dict[str, Path | None] = dict.fromkeys(FILES)
    for key in FILES:
        if (given := config.getini(f"nes_{key}")) and config.inipath:
            files[key] = config.inipath.parent / given
    suite = None
    for folder in test.path.parents:
        if (folder / SETTINGS_NAME).is_file():
            suite = load_settings(folder, options.get("rom"))
            files |= {key: path for key in FILES if (path := getattr(suite, key))}
            break
        if folder == config.rootpath:
            break
    if "rom" in options:
        files["symbols"] = None  # those of another build would mislead
    rom, layout, symbols = (files | options).values()
    if rom is None:
        advice = "give --nes-rom FILE, set nes_rom, or run `nes-harness init ROM`"
        raise HarnessError(f"the nes fixture has no ROM; {advice}")
    target = suite.folder if suite and "rom" not in options else rom.resolve()
    return replace(suite or Suite(test.path.parent, rom), layout=layout, symbols=symbols), target


def _file_name(name: str) -> str:
    """Makes a name that is safe on any system."""
    plain = re.sub(r"\.py::|::|/|\[", ".", name.removesuffix("]"))
    safe = re.sub(r"[^\w.+-]", "_", plain)[:LONGEST_NAME]
    return safe if safe == plain else f"{safe}-{zlib.crc32(name.encode()):08x}"
