"""Finds what an emulator may forgive and a console will not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from emu import Event, EventKind
from emu.hardware import DOTS_PER_LINE, VBLANK_CYCLES
from harness.analysis.calls import Call, CallTracker, CodeLocation
from harness.analysis.frame_costs import UPLOADS, vblank_used
from harness.game.build import Build
from harness.game.layouts.ram import check_in_ram
from harness.game.symbols import Symbol
from harness.game.symbols.code import Code
from harness.run import Run

CHECKS = {
    EventKind.UNWRITTEN_READ: "unwritten-ram",
    EventKind.PPU_WRITE: "rendering",
    EventKind.STACK_WRAP: "stack",
    EventKind.STACK_CLASH: "stack",
}


@dataclass
class Finding:
    check: str
    frame: int
    what: str
    location: CodeLocation | None
    times: int = 1

    def describe(self) -> list[str]:
        again = f" ({self.times:,} times)" if self.times > 1 else ""
        lines = [f"frame {self.frame}, {self.check}: {self.what}{again}"]
        if self.location:
            lines += [f"  by {self.location.summary}", *(f"    {x}" for x in self.location.details)]
        return lines

    def as_json(self) -> dict[str, object]:
        where = self.location.as_json() if self.location else None
        counted = {"check": self.check, "frame": self.frame, "times": self.times}
        return counted | {"message": self.what, "where": where}


class Hazards(CallTracker):
    """Makes one finding for each instruction at fault."""

    def __init__(self, run: Run, ignored: frozenset[int]) -> None:
        super().__init__(run, *CHECKS)
        self._code, self._ignored = run.build.code, ignored
        self._found: dict[tuple[EventKind, int, int], Finding] = {}

    @property
    def findings(self) -> list[Finding]:
        return list(self._found.values())

    def on_event(self, frame: int, event: Event, call: Call) -> None:
        if not _is_hazard(event, self._ignored):
            return
        if (key := (event.kind, event.pc, event.offset)) in self._found:
            self._found[key].times += 1
        else:
            location = CodeLocation.of(frame, event, call, self._code)
            self._found[key] = Finding(
                CHECKS[event.kind], frame, _what(event, self._code), location
            )


def addresses_named(names: Iterable[str], build: Build) -> frozenset[int]:
    """Gives all the bytes of these variables. One may also be given as an address: `$07FF`."""
    addresses: set[int] = set()
    for name in names:
        is_address = re.fullmatch(r"\$[0-9A-Fa-f]{1,4}", name)
        symbol = Symbol(name, int(name[1:], 16)) if is_address else build.symbols[name]
        check_in_ram(symbol, symbol.size or 1)
        addresses.update(range(symbol.value, symbol.value + (symbol.size or 1)))
    return frozenset(addresses)


def _is_hazard(event: Event, ignored: frozenset[int]) -> bool:
    if event.kind == EventKind.PPU_WRITE:
        return event.address in UPLOADS and vblank_used(event) > VBLANK_CYCLES
    if event.kind == EventKind.UNWRITTEN_READ:
        return event.address not in ignored
    return event.kind in CHECKS


def _what(event: Event, code: Code) -> str:
    match event.kind:
        case EventKind.PPU_WRITE:
            written = f"{UPLOADS[event.address]} is written through ${event.address:04X}"
            return f"{written} while the PPU renders, from scanline {event.value // DOTS_PER_LINE}"
        case EventKind.STACK_WRAP:
            return "the stack overflows $0100"
        case EventKind.STACK_CLASH:
            return f"{code.variable_name(event.address)} is read after the stack grew over it"
    return f"{code.variable_name(event.address)} is read before anything has written it"
