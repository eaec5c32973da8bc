"""The ways in which test ROMs say whether they passed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from emu import Button, Console, JamError
from harness.conformance.manifest import Press, Row, coin_tests

# blargg's protocol: a status byte, a signature, and then text.
STATUS = 0x6000
SIGNATURE = b"\xde\xb0\x61"
MESSAGE = slice(0x6004, 0x7000)
RUNNING = 0x80
WANTS_RESET = 0x81
RESET_DELAY = 10  # frames; the ROMs ask for at least 100 ms

COIN_START = Press(Button.START, 120, 124)  # on its first menu, this runs every test
COIN_RUNNING = 0x35
COIN_MAX_FRAMES = 6000
COIN_CODES = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # as its screen and README write them


@dataclass(frozen=True)
class Verdict:
    name: str
    passed: bool
    message: str


def run_row(nes: Console, row: Row) -> Verdict:
    try:
        if row.protocol == "6000":
            return run_6000(nes, row.name, row.max_frames)
        return _watch_screen(nes, row)
    except JamError as error:
        return Verdict(row.name, False, str(error))


def run_6000(nes: Console, name: str, max_frames: int) -> Verdict:
    started = False
    waited = 0
    for _ in _frames(nes, max_frames):
        if nes.memory[STATUS + 1 : STATUS + 4] != SIGNATURE:
            continue
        status = nes.memory[STATUS]
        started = started or status >= RUNNING
        waited = waited + 1 if status == WANTS_RESET else 0
        if waited == RESET_DELAY:
            nes.reset()
        if started and status < RUNNING:
            return _final_6000(nes, name)
    if nes.memory[STATUS + 1 : STATUS + 4] != SIGNATURE:
        return Verdict(name, False, f"no DE B0 61 at $6001 after {max_frames} frames")
    if not started:  # it may have both started and finished within one frame
        return _final_6000(nes, name)
    return Verdict(name, False, f"still running after {max_frames} frames: {_message(nes)}")


def run_coin(nes: Console) -> list[Verdict]:
    unfinished = f"not reached in {COIN_MAX_FRAMES} frames"
    started = False
    try:
        for frame in _frames(nes, COIN_MAX_FRAMES, (COIN_START,)):
            running = nes.memory[COIN_RUNNING] == 1
            if started and not running:
                break
            started = running and frame > COIN_START.last
    except JamError as error:
        unfinished = f"not reached: {error}"
    verdicts = []
    for test in coin_tests():
        code, outcome = divmod(nes.memory[test.address], 4)
        label = COIN_CODES[code] if code < len(COIN_CODES) else code
        message = {1: "", 2: f"error code {label}"}.get(outcome, unfinished)
        verdicts.append(Verdict(test.name, outcome == 1, message))
    return verdicts


def _frames(nes: Console, count: int, presses: tuple[Press, ...] = ()) -> Iterator[int]:
    for frame in range(1, count + 1):
        nes.set_buttons(sum(each.button for each in presses if each.first <= frame <= each.last))
        nes.run_frames(1)
        yield frame


def _final_6000(nes: Console, name: str) -> Verdict:
    status = nes.memory[STATUS]
    return Verdict(name, status == 0, f"code {status}: {_message(nes)}" if status else "")


def _message(nes: Console) -> str:
    text = nes.memory[MESSAGE].partition(b"\0")[0].decode("ascii", "replace")
    return _one_line(re.sub(r"\x1b\[[\d;]*m", "", text))


def _watch_screen(nes: Console, row: Row) -> Verdict:
    """The condition quotes text to wait for, and may name a result byte to check then."""
    wanted = re.findall(r'"([^"]*)"', row.pass_condition)
    enough = any if '" or "' in row.pass_condition else all
    result = re.match(r"\$(\w+)==(\d+)", row.pass_condition)
    for _ in _frames(nes, row.max_frames, row.presses):
        screen = _screen_text(nes)
        if enough(text in screen for text in wanted):
            passed = not result or nes.memory[int(result[1], 16)] == int(result[2])
            return Verdict(row.name, passed, "" if passed else screen)
    return Verdict(row.name, False, _screen_text(nes) or "the screen is blank")


def _screen_text(nes: Console) -> str:
    """These ROMs' tile numbers are ASCII."""
    tiles = nes.ppu_memory[0x2000:0x23C0].decode("latin-1")
    return _one_line(" ".join(tiles[start : start + 32] for start in range(0, len(tiles), 32)))


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[^!-~]", " ", text).split())
