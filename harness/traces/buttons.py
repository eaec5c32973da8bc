"""A frame's input in words, as traces and reports show it: `reset Right+A 2:Start`."""

from functools import lru_cache

from harness.movies import Input
from harness.support.errors import HarnessError
from harness.support.wording import unknown

BUTTON_BITS = {
    "Right": 0x80,
    "Left": 0x40,
    "Down": 0x20,
    "Up": 0x10,
    "Start": 0x08,
    "Select": 0x04,
    "B": 0x02,
    "A": 0x01,
}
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
            pad2 |= _parse_pad(word.removeprefix(SECOND_PAD))
        elif word not in ("reset", "power"):
            pad1 |= _parse_pad(word)
    return Input(pad1, pad2, "reset" in words, "power" in words)


def _show_pad(buttons: int) -> str:
    return "+".join(name for name, bit in BUTTON_BITS.items() if buttons & bit)


def _parse_pad(word: str) -> int:
    buttons = 0
    for name in word.split("+"):
        if name not in BUTTON_BITS:
            raise HarnessError(unknown("button", name[:40], BUTTON_BITS))
        buttons |= BUTTON_BITS[name]
    return buttons
