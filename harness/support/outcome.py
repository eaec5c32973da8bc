"""How one case of a suite can end, and what that means for the exit status."""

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
