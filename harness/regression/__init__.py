"""Replays a folder of movies against their golden traces."""

from harness.outcome import Outcome
from harness.regression.junit import write_junit
from harness.regression.run import Result, run_suite
from harness.regression.suite import Case, Suite, load_suite

__all__ = ["Case", "Outcome", "Result", "Suite", "load_suite", "run_suite", "write_junit"]
