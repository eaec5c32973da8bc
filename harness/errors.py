"""The one error that means "could not do the job", and phrases that messages share."""

import difflib
import os
import shlex
from collections.abc import Iterable
from pathlib import Path


class HarnessError(Exception):
    """Reads as one line: the file, the place in it, and the cause."""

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
    """The game ran an instruction that halts the CPU."""

    def __init__(self, cause: str, file: Path | str, frame: int) -> None:
        super().__init__(cause, file, f"frame {frame}")
        self.frame = frame


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Words the cause for a name that does not exist, with the nearest one that does."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    cause = f"unknown {what} {name!r}"
    if nearest := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"{cause}; did you mean {by_lower_case[nearest[0]]!r}?"
    if 0 < len(by_lower_case) <= 8:
        return f"{cause}; expected one of: {', '.join(by_lower_case.values())}"
    return cause


def excerpt(text: str, width: int = 40) -> str:
    """Quotes a piece of a user's file, short enough for a one-line message."""
    return repr(text if len(text) <= width else text[:width] + "...")


def printable(text: str) -> str:
    """Keeps a line one line, and a name from a user's file from steering the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def too_new(version: int, newest: int) -> str:
    return f"format {version} is newer than this release reads ({newest}); upgrade nes-harness"


def command_line(*words: object) -> str:
    """One of ours, as this system's shell needs it; no path in it can pass for an option."""
    texts = [
        f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
        for word in ("nes-harness", *words)
    ]
    if os.name == "nt":
        from subprocess import list2cmdline  # only now, since `--help` imports this module

        return list2cmdline(texts)
    return shlex.join(texts)
