"""Defines the errors that mean "could not do the job"."""

from pathlib import Path


class HarnessError(Exception):
    """Says in one line which file is at fault, the place in it, and the cause."""

    def __init__(
        self, cause: str, file: Path | str | None = None, place: str | None = None
    ) -> None:
        super().__init__(cause, file, place)
        self.cause = cause
        self.file = file
        self.place = place

    def __str__(self) -> str:
        return ": ".join(str(part) for part in (self.file, self.place, self.cause) if part)


class CrashError(HarnessError):
    """Says that the game ran an instruction that halts the CPU."""

    def __init__(self, cause: str, file: Path | str, frame: int) -> None:
        super().__init__(cause, file, f"frame {frame}")
        self.frame = frame
