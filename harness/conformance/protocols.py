"""Reads whether a test ROM passed, in each of the ways that they report it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from emu import Access, Button, Console, JamError
from harness.conformance.manifest import Press, Row, coin_tests
from harness.support.outcome import Outcome
from harness.support.parallel import stop_if_abandoned
from harness.support.wording import count

# blargg's protocol: a status byte, a signature, and then text.
STATUS = 0x6000
SIGNATURE = b"\xde\xb0\x61"
MESSAGE = slice(0x6004, 0x7000)
REPORT = slice(STATUS, 0x6100)
RUNNING = 0x80
WANTS_RESET = 0x81
RESET_DELAY = 10  # frames; the ROMs ask for at least 100 ms
RESET_PERIOD = 120  # a request that still stands this long after a reset is a new one

COIN_START = Press(Button.START, 120, 124)  # on its first menu, this runs every test
COIN_RUNNING = 0x35
COIN_MAX_FRAMES = 6000
COIN_PASSED, COIN_FAILED = 1, 2  # the low two bits of a result; the rest is its code
COIN_CODES = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # as its screen and README write them


@dataclass(frozen=True)
class Verdict:
    name: str
    outcome: Outcome
    message: str = ""

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED


def run_row(nes: Console, row: Row) -> Verdict:
    if row.protocol == "6000":
        return run_6000(nes, row.name, row.max_frames)
    try:
        return _watch_screen(nes, row)
    except JamError as error:
        return Verdict(row.name, Outcome.FAILED, str(error))


def run_6000(nes: Console, name: str, max_frames: int) -> Verdict:
    try:
        finished = _await_start(nes, max_frames) and _await_result(nes, max_frames)
    except JamError as error:
        return Verdict(name, Outcome.FAILED, _with_message(str(error), nes))
    status = nes.memory[STATUS]
    if finished and status == 0:
        return Verdict(name, Outcome.PASSED, _message(nes))
    limit = count(max_frames, "frame")
    if finished:
        cause = f"code {status}"
    elif not _has_signature(nes):
        cause = f"no DE B0 61 at $6001 after {limit}, so it does not speak the $6000 protocol"
    elif status < RUNNING:
        cause = f"it did not put $80 at $6000, to say that it had started, in {limit}"
    else:
        cause = f"still running after {limit}"
    return Verdict(name, Outcome.FAILED, _with_message(cause, nes))


def run_coin(nes: Console) -> list[Verdict]:
    unfinished = f"no result in {count(COIN_MAX_FRAMES, 'frame')}"
    started = False
    try:
        for _ in _frames(nes, COIN_MAX_FRAMES, (COIN_START,)):
            running = nes.memory[COIN_RUNNING] == 1
            if started and not running:
                unfinished = "the ROM finished with no result for it"
                break
            started = running and nes.frame > COIN_START.last
    except JamError as error:
        unfinished = f"no result: {error}"
    return [_coin_verdict(test.name, nes.memory[test.address], unfinished) for test in coin_tests()]


def _coin_verdict(name: str, result: int, unfinished: str) -> Verdict:
    code, state = divmod(result, 4)
    if state == COIN_PASSED:
        return Verdict(name, Outcome.PASSED)
    label = COIN_CODES[code] if code < len(COIN_CODES) else code
    message = f"error code {label}" if state == COIN_FAILED else unfinished
    return Verdict(name, Outcome.FAILED, message)


def _frames(nes: Console, last: int, presses: tuple[Press, ...] = ()) -> Iterator[None]:
    """Runs a frame for each turn of the caller's loop, up to frame `last`."""
    for frame in range(nes.frame + 1, last + 1):
        stop_if_abandoned()
        nes.set_buttons(sum(each.button for each in presses if each.first <= frame <= each.last))
        nes.run_frames(1)
        yield


def _await_start(nes: Console, max_frames: int) -> bool:
    """Runs until the ROM says that it is running. Before that, a 0 at $6000 is only empty RAM."""
    state, report = nes.save_state(), nes.memory[REPORT]
    for _ in _frames(nes, max_frames):
        before, report = report, nes.memory[REPORT]
        reported = report != before and _has_signature(nes)
        if reported and (RUNNING in (before[0], report[0]) or _started_in_frame(nes, state)):
            return True
        state = nes.save_state()
    return False


def _started_in_frame(nes: Console, state_before: bytes) -> bool:
    """Runs a frame again and watches the bus, since a short test starts and ends within one."""
    nes.load_state(state_before)
    with nes.record_bus() as accesses:
        nes.run_frames(1)
    return any(Access(STATUS, status, True) in accesses for status in (RUNNING, WANTS_RESET))


def _await_result(nes: Console, max_frames: int) -> bool:
    waited = 0
    for _ in chain([None], _frames(nes, max_frames)):
        if not _has_signature(nes):  # the ROM may have switched its RAM off for a while
            continue
        status = nes.memory[STATUS]
        if status < RUNNING:
            return True
        waited = waited + 1 if status == WANTS_RESET else 0
        if waited % RESET_PERIOD == RESET_DELAY:
            nes.reset()
    return False


def _has_signature(nes: Console) -> bool:
    return nes.memory[STATUS + 1 : STATUS + 4] == SIGNATURE


def _with_message(cause: str, nes: Console) -> str:
    message = _message(nes) if _has_signature(nes) else ""
    return f"{cause}: {message}" if message else cause


def _message(nes: Console) -> str:
    text = nes.memory[MESSAGE].partition(b"\0")[0].decode("ascii", "replace")
    return _one_line(re.sub(r"\x1b\[[\d;]*m", "", text))


def _watch_screen(nes: Console, row: Row) -> Verdict:
    """Waits for the text that the condition quotes, then checks any result byte that it names."""
    wanted = re.findall(r'"([^"]*)"', row.pass_condition)
    enough = any if '" or "' in row.pass_condition else all
    result = re.match(r"\$(\w+)==(\d+)", row.pass_condition)
    for _ in _frames(nes, row.max_frames, row.presses):
        screen = _screen_text(nes)
        if enough(text in screen for text in wanted):
            if result and (code := nes.memory[int(result[1], 16)]) != int(result[2]):
                return Verdict(row.name, Outcome.FAILED, f"code {code}: {screen}")
            return Verdict(row.name, Outcome.PASSED)
    return Verdict(row.name, Outcome.FAILED, _screen_text(nes) or "the screen is blank")


def _screen_text(nes: Console) -> str:
    """Reads the screen as text, since these ROMs' tile numbers are ASCII."""
    tiles = nes.ppu_memory[0x2000:0x23C0].decode("latin-1")
    return _one_line(" ".join(tiles[start : start + 32] for start in range(0, len(tiles), 32)))


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[^!-~]", " ", text).split())
