"""Lists the ways in which one test can end, and their exit statuses."""

from enum import StrEnum


class Outcome(StrEnum):
    PASSED = "passed"
    UPDATED = "updated"
    FAILED = "failed"
    ERROR = "error"
    """A file could not be used, so nothing is known about what was to be tested."""

    @property
    def status(self) -> int:
        return {Outcome.FAILED: 1, Outcome.ERROR: 2}.get(self, 0)
