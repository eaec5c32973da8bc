"""Replays a folder of movies against their golden traces."""

from harness.suites.regress import Result, run_suite
from harness.suites.suite import Case, Suite, load_suite
from harness.support.outcome import Outcome

__all__ = ["Case", "Outcome", "Result", "Suite", "load_suite", "run_suite"]
