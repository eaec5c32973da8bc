"""What pytest sees: options, the `nes` fixture, and the evidence that a failure leaves."""

import re
import zlib
from collections.abc import Generator
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from harness.support.errors import HarnessError

if TYPE_CHECKING:
    from emu import PowerOn
    from harness.game.build import Build
    from harness.testing.nes import Nes

FILES = {"rom": "the ROM", "layout": "its layout", "symbols": "its symbols, if not beside it"}
FAILURES_FOLDER = "nes-failures"
GOLDENS_FOLDER = "goldens"
LONGEST_NAME = 100

BUILDS = pytest.StashKey["dict[tuple[Path | None, ...], Build]"]()
CONSOLE = pytest.StashKey["Nes"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nes", "the `nes` fixture")
    for key, what in FILES.items():
        group.addoption(f"--nes-{key}", metavar="FILE", help=what)
        parser.addini(f"nes_{key}", f"for the `nes` fixture: {what}")
    group.addoption(
        "--nes-update", action="store_true", help="write the goldens and screenshots that differ"
    )


@pytest.fixture
def nes(request: pytest.FixtureRequest) -> "Nes":
    """The game, just switched on: a console that also knows its variables and labels by name."""
    from emu import RomError
    from harness.testing.nes import Nes

    test: pytest.Item = request.node
    try:
        build, power_on = _configured(test)
    except (HarnessError, RomError) as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    own_name = test.nodeid.partition("::")[2]
    test.stash[CONSOLE] = Nes(
        build,
        power_on,
        goldens=test.path.parent / GOLDENS_FOLDER / test.path.stem / _file_name(own_name),
        failures=test.config.rootpath / FAILURES_FOLDER / _file_name(test.nodeid),
        update=test.config.getoption("nes_update"),
    )
    return test.stash[CONSOLE]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """hypothesis runs all its examples in one test, so each must be given a fresh console here."""
    test: Any = getattr(item, "obj", None)
    if CONSOLE not in item.stash or not hasattr(test, "hypothesis"):
        return (yield)
    from hypothesis import HealthCheck, settings

    test = getattr(test, "__func__", test)
    console, example = item.stash[CONSOLE], test.hypothesis.inner_test
    start = console.save_state()  # after the other fixtures, which may have set a scene

    @wraps(example)
    def from_the_start(*arguments: object, **named: object) -> object:
        console.load_state(start)
        return example(*arguments, **named)

    # Its objection to fixtures, that examples share them, is now met. There is no public way
    # to withdraw it from a test that is already decorated.
    if own := getattr(test, "_hypothesis_internal_use_settings", None):
        excused = [*own.suppress_health_check, HealthCheck.function_scoped_fixture]
        test._hypothesis_internal_use_settings = settings(own, suppress_health_check=excused)
    test.hypothesis.inner_test = from_the_start
    try:
        return (yield)
    finally:
        test.hypothesis.inner_test = example


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if CONSOLE in item.stash:
        if report.failed:
            report.sections.append(("nes", "\n".join(item.stash[CONSOLE].leave_evidence())))
        if report.when == "teardown":
            del item.stash[CONSOLE]  # pytest keeps its items to the end of the run
    return report


def _configured(test: pytest.Item) -> "tuple[Build, PowerOn]":
    """An option comes first, then the nearest suite.toml, then pytest's own configuration."""
    from emu import PowerOn
    from harness.game.build import Build
    from harness.suites.suite import SETTINGS_NAME, load_settings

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
    power_on = PowerOn()
    for folder in test.path.parents:
        if (folder / SETTINGS_NAME).is_file():
            suite = load_settings(folder, options.get("rom"))
            files |= {key: path for key in FILES if (path := getattr(suite, key))}
            power_on = suite.power_on
            break
        if folder == config.rootpath:
            break
    if "rom" in options:
        files["symbols"] = None  # those of another build would mislead
    rom, layout, symbols = (files | options).values()
    if rom is None:
        advice = "give --nes-rom FILE, set nes_rom, or run `nes-harness init ROM`"
        raise HarnessError(f"the nes fixture has no ROM; {advice}")
    builds = config.stash.setdefault(BUILDS, {})
    if (rom, layout, symbols) not in builds:
        builds[rom, layout, symbols] = Build(rom, layout, symbols)
    return builds[rom, layout, symbols], power_on


def _file_name(name: str) -> str:
    """Safe on any system, and different for different tests."""
    plain = re.sub(r"\.py::|::|/|\[", ".", name.removesuffix("]"))
    safe = re.sub(r"[^\w.+-]", "_", plain)[:LONGEST_NAME]
    return safe if safe == plain else f"{safe}-{zlib.crc32(name.encode()):08x}"
