"""Gives pytest the options, the `nes` fixture, and the evidence that a failure leaves.

It is installed as a module of its own, `pytest_nes_harness`, and imports nothing of ours until a
test asks for `nes`. So a project that has its own module named `harness` is not disturbed.
"""

from collections.abc import Generator
from functools import wraps
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from harness.testing.nes import Nes

FILES = {"rom": "the ROM", "layout": "its layout", "symbols": "its symbols, if not beside it"}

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
def nes(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> "Nes":
    """The game, just switched on: a console that also knows its variables and labels by name."""
    try:
        from emu import RomError
        from harness.support.errors import HarnessError
        from harness.testing.configuration import nes_for
    except ImportError as error:
        advice = "a module of yours named harness or emu would hide ours"
        raise pytest.fail.Exception(f"cannot load nes-harness: {error}; {advice}") from None

    test: pytest.Item = request.node
    try:
        test.stash[CONSOLE] = nes_for(test, tmp_path_factory)
    except (HarnessError, RomError) as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    return test.stash[CONSOLE]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Gives each example of hypothesis a fresh console, since it runs them all in one test."""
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
