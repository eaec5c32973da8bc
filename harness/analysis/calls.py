"""Follows a replay's events, and keeps its call stack."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from emu import Console, Event, EventKind, Monitor
from harness.game.build import Build
from harness.game.symbols.banks import on_reaching
from harness.game.symbols.code import NOT_ROM, Code, CodeAddress, SourceLocation
from harness.movies import Input, Movie
from harness.support.errors import CrashError
from harness.support.parallel import stop_if_abandoned

CALL, INTERRUPT, ENTRY, RETURN = map(
    int, (EventKind.CALL, EventKind.INTERRUPT, EventKind.ENTRY, EventKind.RETURN)
)
RESET_VECTOR = slice(0xFFFC, 0xFFFE)
ABOVE_THE_STACK = 0x100
MOST_CALLERS_SHOWN = 8


class Call(NamedTuple):
    """One level of the call stack, and through `outer` all those below it."""

    routine: CodeAddress
    kind: int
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
    """The call stack once a CALL, INTERRUPT, ENTRY or RETURN has happened.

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


@dataclass(frozen=True)
class Moment:
    """An instruction, and how the game came to run it."""

    frame: int
    site: SourceLocation
    stack: list[str]
    """The callers, innermost first."""

    @staticmethod
    def of(frame: int, event: Event, call: Call, code: Code) -> "Moment":
        stack = []
        for level in call.levels():
            if level.came_from:
                verb = "called from" if level.kind == CALL else "interrupting"
                stack.append(f"{verb} {code.site(level.came_from)}")
            elif level.outer:
                stack.append(f"by a jump from {code.routine_name(level.outer.routine)}")
            if level.kind == INTERRUPT:  # what was running then is no cause of this
                break
        return Moment(frame, code.site(CodeAddress(event.pc, event.offset)), stack)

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


class Watched(NamedTuple):
    """One frame of a replay."""

    number: int
    row: Input
    events: list[Event]
    start: Call | None
    """A new call stack, if the frame began with power-on or reset."""
    sampled_at: int | None
    """The cycle at which a trace reads RAM in this frame, if it does."""
    updated: bool
    """Whether the game reached `sample_at`; or where there is none, whether it read a pad."""
    monitor: Monitor


def watch(
    build: Build,
    console: Console,
    movie: Movie,
    *,
    routines: Iterable[int] = (),
    writes: Iterable[int] = (),
) -> Generator[Watched, None, None]:
    """Replays a movie on a console that has just been powered on."""
    label = build.layout.sample_at if build.layout else None
    reached: list[int] = []
    with ExitStack() as stack:
        entries = [*build.code.procs, *routines]
        monitor = stack.enter_context(console.monitor(routines=entries, writes=writes))
        if label:
            stack.enter_context(on_reaching(console, label, lambda: reached.append(console.cycle)))

        def watched(number: int, row: Input) -> Watched:
            events, monitor.events = monitor.events, []
            start = _outermost(console) if number == 0 or row.reset or row.power else None
            if label:
                sampled_at, updated = max(reached, default=None), bool(reached)
                reached.clear()
            else:
                sampled_at = console.cycle
                updated = EventKind.PAD_READ in {event.kind for event in events}
            return Watched(number, row, events, start, sampled_at, updated, monitor)

        number = -1
        try:
            for number, row in enumerate(movie.play(console)):
                stop_if_abandoned()
                yield watched(number, row)
        except CrashError:
            yield watched(number + 1, Input())  # the events that led up to it
            raise


class Stack:
    """Gives each event that is not itself a call or return, with the calls that it was in."""

    _call: Call

    def events(self, frame: Watched) -> Iterator[tuple[Event, Call]]:
        self._call = frame.start or self._call
        for event in frame.events:
            if event.kind <= RETURN:
                self._call = after(self._call, event)
            else:
                yield event, self._call


def _outermost(console: Console) -> Call:
    address = int.from_bytes(console.memory[RESET_VECTOR], "little")
    offset = console.prg_offset(address)
    return Call(
        CodeAddress(address, NOT_ROM if offset is None else offset),
        CALL,
        None,
        ABOVE_THE_STACK,
        None,
    )
