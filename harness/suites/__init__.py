"""Replays a folder of movies against their golden traces."""

from harness.suites.folder import load_suite, only, suite_for
from harness.suites.regress import run_suite
from harness.suites.result import Result
from harness.suites.settings import load_settings
from harness.suites.suite import Case, Suite

__all__ = [
    "Case",
    "Result",
    "Suite",
    "load_settings",
    "load_suite",
    "only",
    "run_suite",
    "suite_for",
]
