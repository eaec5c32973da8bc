"""Holds the phrases that messages share."""

import difflib
from collections.abc import Iterable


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
