"""Holds what became of one case of a suite."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.analysis.origins import WriteOrigin
from harness.suites.suite import Case
from harness.support.outcome import Outcome
from harness.traces import Diff, report
from harness.traces.trace import Agreement


@dataclass
class Result:
    case: Case
    outcome: Outcome = Outcome.PASSED
    message: str = ""
    details: list[str] = field(default_factory=list)
    diff: Diff | None = None
    agreed: Agreement | None = None
    """The part of the golden that need not be read again."""
    actual: Path | None = None
    """Where the obtained trace was kept."""
    seconds: float = 0.0
    origin: WriteOrigin | None = None
    """What wrote the first value that differs."""
    overruns: list[str] = field(default_factory=list)
    """The budgets that the replay broke."""
    unmeasured: set[str] | None = None
    """Why other budgets had nothing to measure. None if it was not played through with any."""
    frame: int | None = None
    """The first that is wrong; or of a crash, the last that is whole."""
    play: str | None = None
    """A command that opens the window at that frame."""

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.case.name,
            "outcome": self.outcome,
            "message": self.message,
            "diff": report.as_json(self.diff) if self.diff else None,
            "writer": self.origin.as_json() if self.origin else None,
            "play": self.play,
            "over_budget": self.overruns,
            "actual": str(self.actual) if self.actual else None,
        }
