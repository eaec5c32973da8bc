"""Puts a frame's input into words, and reads it back: `reset Right+A 2:Start`."""

from functools import lru_cache

from emu import Button
from harness.movies.movie import Input
from harness.support.errors import HarnessError
from harness.support.wording import unknown

BUTTON_BITS = {str(button.name).capitalize(): button.value for button in reversed(Button)}
SECOND_PAD = "2:"


@lru_cache(maxsize=1024)
def show_input(row: Input) -> str:
    words = [
        "power" if row.power else "",
        "reset" if row.reset else "",
        _show_pad(row.pad1),
        SECOND_PAD + _show_pad(row.pad2) if row.pad2 else "",
    ]
    return " ".join(word for word in words if word)


@lru_cache(maxsize=1024)
def parse_input(*words: str) -> Input:
    pad1 = pad2 = 0
    for word in words:
        if word.startswith(SECOND_PAD):
            pad2 |= parse_pad(word.removeprefix(SECOND_PAD))
        elif word not in ("reset", "power"):
            pad1 |= parse_pad(word)
    return Input(pad1, pad2, "reset" in words, "power" in words)


def parse_pad(text: str) -> int:
    """Reads the names of buttons, in any case, joined by `+`, `|` or spaces."""
    buttons = 0
    for name in text.replace("+", " ").replace("|", " ").split():
        if name.capitalize() not in BUTTON_BITS:
            raise HarnessError(unknown("button", name[:40], BUTTON_BITS))
        buttons |= BUTTON_BITS[name.capitalize()]
    return buttons


def _show_pad(buttons: int) -> str:
    return "+".join(name for name, bit in BUTTON_BITS.items() if buttons & bit)
