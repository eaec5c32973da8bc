"""Keeps the call stack of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from emu import Console, Event, EventKind
from emu.hardware import CARTRIDGE_RAM, STACK_PAGE
from harness.game.symbols.code import Code, CodeAddress, SourceLocation
from harness.run import Frame, Probe, Run

CALL_KINDS = frozenset([EventKind.CALL, EventKind.INTERRUPT, EventKind.ENTRY, EventKind.RETURN])
CALL, INTERRUPT, ENTRY, RETURN = sorted(CALL_KINDS)
JSR, JMP = 0x20, 0x4C
RESET_VECTOR = 0xFFFC
MOST_CALLERS_SHOWN = 8


class Call(NamedTuple):
    """Is one level of the call stack, and through `outer` all those below it."""

    routine: CodeAddress
    kind: EventKind
    came_from: CodeAddress | None
    s: int
    """The call is over once the stack pointer is back at this."""
    outer: "Call | None"

    def levels(self) -> Iterator["Call"]:
        call: Call | None = self
        while call:
            yield call
            call = call.outer


def after(call: Call, event: Event) -> Call:
    """Gives the call stack once a CALL, INTERRUPT, ENTRY or RETURN has happened.

    It goes by the stack pointer and not by pairing each RTS with a JSR, because games jump with
    RTS, drop return addresses and reset the stack.
    """
    while call.s <= event.s and call.outer:
        call = call.outer
    if event.kind == RETURN:
        return call
    routine = CodeAddress(event.address, event.value)
    if event.kind != ENTRY:
        return Call(routine, event.kind, CodeAddress(event.pc, event.offset), event.s, call)
    # A jump to a routine lasts as long as the call that it is part of, unless it closes a loop.
    for level in call.levels():
        if level.routine == routine:
            return level
        if level.kind != ENTRY:
            break
    # With no call to return from, the routine that jumped is over.
    return Call(routine, ENTRY, None, call.s, call if call.outer else None)


def reset_call(console: Console) -> Call:
    routine = CodeAddress.now_at(console, _word(console, RESET_VECTOR))
    return Call(routine, CALL, None, len(STACK_PAGE), None)


def calls_on_stack(console: Console) -> Call:
    """Works out the calls under way at a checkpoint, from return addresses that follow a JSR."""
    call, s = reset_call(console), len(STACK_PAGE) - 1
    while s - 2 >= console.registers.s:
        jsr = _word(console, STACK_PAGE[s - 1]) - 2
        if jsr >= CARTRIDGE_RAM.start and console.memory[jsr] == JSR:
            routine, caller = (
                CodeAddress.now_at(console, a) for a in (_word(console, jsr + 1), jsr)
            )
            call = Call(routine, CALL, caller, s, call)
            s -= 1
        s -= 1
    return call


def _word(console: Console, address: int) -> int:
    return int.from_bytes(console.memory[address : address + 2], "little")


class CallTracker(Probe):
    """Passes each event that is not itself a call or return to `on_event`, with its call stack."""

    def __init__(self, run: Run, *kinds: EventKind) -> None:
        self.kinds, self.routines = CALL_KINDS.union(kinds), run.build.code.procs
        self._console = run.console

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        self._call = calls_on_stack(run.console)
        yield

    def on_frame(self, frame: Frame) -> None:
        call = reset_call(self._console) if frame.input.reset or frame.input.power else self._call
        for event in frame.events:
            if event.kind <= RETURN:
                call = after(call, event)
            else:
                self.on_event(frame.number, event, call)
        self._call = call

    def on_event(self, frame: int, event: Event, call: Call) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class CodeLocation:
    """Names an instruction, and how the game came to run it."""

    frame: int
    site: SourceLocation
    stack: list[str]
    """The callers, innermost first."""

    @staticmethod
    def of(frame: int, event: Event, call: Call, code: Code) -> "CodeLocation":
        stack = []
        for level in call.levels():
            if level.came_from:
                verb = "called from" if level.kind == CALL else "interrupting"
                stack.append(f"{verb} {code.source_location(level.came_from)}")
            elif level.outer:
                stack.append(f"by a jump from {code.routine_name(level.outer.routine)}")
            if level.kind == INTERRUPT:  # what was running then is no cause of this
                break
        return CodeLocation(frame, code.source_location(CodeAddress(event.pc, event.offset)), stack)

    @property
    def summary(self) -> str:
        return f"{self.site.instruction or 'code in RAM'} in {self.site}"

    @property
    def details(self) -> list[str]:
        source = [f"{self.site.line} | {self.site.source}"] if self.site.source else []
        hidden = len(self.stack) - MOST_CALLERS_SHOWN
        return source + self.stack[:MOST_CALLERS_SHOWN] + [f"and {hidden} more"] * (hidden > 0)

    def as_json(self) -> dict[str, object]:
        return {"frame": self.frame, **self.site.as_json(), "stack": self.stack}
