"""Finds what an emulator may forgive and a console will not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from emu import Event, EventKind, PowerOn
from emu.hardware import DOTS_PER_LINE, VBLANK_CYCLES
from harness.analysis.calls import Moment, Stack, watch
from harness.analysis.vblank import UPLOADS, vblank_used
from harness.game.build import Build
from harness.game.layouts.column import check_in_ram
from harness.game.symbols import Symbol
from harness.game.symbols.code import Code
from harness.movies import Movie
from harness.support.errors import CrashError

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
    moment: Moment | None
    times: int = 1

    def describe(self) -> list[str]:
        again = f" ({self.times:,} times)" if self.times > 1 else ""
        lines = [f"frame {self.frame}, {self.check}: {self.what}{again}"]
        if self.moment:
            lines += [f"  by {self.moment.summary}", *(f"    {x}" for x in self.moment.details)]
        return lines

    def as_json(self) -> dict[str, object]:
        where = self.moment.as_json() if self.moment else None
        counted = {"check": self.check, "frame": self.frame, "times": self.times}
        return counted | {"message": self.what, "where": where}


def find_hazards(
    build: Build, movie: Movie, power_on: PowerOn, ignored: frozenset[int]
) -> list[Finding]:
    """One finding for each instruction at fault. `ignored` are addresses read unset on purpose."""
    findings: dict[tuple[int, int, int], Finding] = {}
    stack = Stack()
    frames, number = watch(build, build.console(power_on), movie), -1
    try:
        for frame in frames:
            number = frame.number
            for event, call in stack.events(frame):
                key = event.kind, event.pc, event.offset
                if not _is_hazard(event, ignored):
                    continue
                if key in findings:
                    findings[key].times += 1
                else:
                    check, what = CHECKS[EventKind(event.kind)], _what(event, build.code)
                    moment = Moment.of(number, event, call, build.code)
                    findings[key] = Finding(check, number, what, moment)
    except CrashError as error:
        return [*findings.values(), Finding("crash", number, error.cause, None)]
    return list(findings.values())


def addresses_named(names: Iterable[str], build: Build) -> frozenset[int]:
    """All the bytes of these variables. One may also be given as an address: `$07FF`."""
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
