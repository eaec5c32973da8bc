"""Finds the instruction that gave a value to some bytes of RAM."""

import warnings
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from emu import Event, EventKind, PowerOn
from harness.analysis.calls import Call, Moment, Stack, watch
from harness.game.build import Build
from harness.game.layouts import Column, Layout, Number
from harness.movies import Movie
from harness.support.errors import HarnessError
from harness.traces import Diff, Difference
from harness.traces.trace import RAM_NAMES

MOST_EARLIER_WRITES = 3

Write = tuple[int, Event, Call]  # with its frame


@dataclass(frozen=True)
class WriteOrigin:
    moment: Moment
    earlier: list[Moment]
    """Other instructions that changed the value in the same update."""
    is_fresh: bool
    """Whether it wrote in the update that was asked about."""
    what: str = ""
    """The value, where a report has not just named it."""

    def describe(self) -> list[str]:
        lead = "written by"
        if not self.is_fresh:
            lead = f"not written in this frame, but last in frame {self.moment.frame} by"
        return [
            f"{self.what} {lead} {self.moment.summary}".lstrip(),
            *(f"  {line}" for line in self.moment.details),
            *(f"and before that by {moment.summary}" for moment in self.earlier),
        ]

    def as_json(self) -> dict[str, object]:
        return self.moment.as_json() | {"earlier": [moment.as_json() for moment in self.earlier]}


def explain(diff: Diff, build: Build, movie: Movie, power_on: PowerOn) -> WriteOrigin | None:
    """What wrote the first value that differs, if a value does."""
    for difference in diff.differences:
        if difference.frame is not None and (bits := _bits_behind(difference, build.layout)):
            try:
                writer = find_origin(build, movie, power_on, bits, difference.frame)
            except HarnessError as error:  # the difference stands, whatever ails the symbols
                warnings.warn(f"cannot tell what wrote it: {error}", stacklevel=1)
                return None
            is_first = difference is diff.differences[0]
            return replace(writer, what="" if is_first else difference.what) if writer else None
    return None


def _bits_behind(difference: Difference, layout: Layout | None) -> dict[int, int]:
    """The mask at each address that a difference is about; nothing if it is not of a value."""
    if layout is None:
        return {RAM_NAMES.index(difference.field): 0xFF} if difference.field in RAM_NAMES else {}
    if difference.table in layout.tables and difference.slot is not None:
        table = layout.tables[difference.table]
        field = difference.field or table.live
        if field in table.fields and difference.slot < table.slots:
            return _wrong_bits(table.fields[field], difference.slot, difference)
    elif difference.field in layout.variables:
        return _wrong_bits(layout.variables[difference.field], 0, difference)
    return {}


def _wrong_bits(column: Column, slot: int, difference: Difference) -> dict[int, int]:
    """Only the bytes that differ, since another instruction may have written the others."""
    bits, wrong = column.bits_of(slot), column.mask
    if isinstance(column.format, Number):
        unit = 1 << column.format.fraction_bits
        with suppress(ValueError, ZeroDivisionError):  # as for "an empty slot"
            expected, got = (
                int(Fraction(text) * unit) for text in (difference.expected, difference.got)
            )
            wrong = column.stored(expected ^ got) or wrong
    places = (start + slot * column.stride for start in column.planes)
    return {at: bits[at] for byte, at in enumerate(places) if wrong >> 8 * byte & 0xFF}


def find_origin(
    build: Build, movie: Movie, power_on: PowerOn, bits: dict[int, int], frame_number: int
) -> WriteOrigin | None:
    """The last write to change these bits, before the trace read them in that frame.

    If none in that update changed them, it is the last that wrote them at all.
    """
    console, stack = build.console(power_on), Stack()
    held = {address: console.memory[address] for address in bits}
    latest: Write | None = None
    changes: dict[int, Write] = {}  # since the sample before, by instruction, the latest last
    fresh = False
    with closing(watch(build, console, movie, writes=bits)) as frames:
        for frame in frames:
            is_last, sample = frame.number == frame_number, frame.sampled_at
            for event, call in stack.events(frame):
                if event.kind != EventKind.WRITE or event.address not in bits:
                    continue
                if sample is not None and event.cycle >= sample:
                    if is_last:
                        break
                    changes, fresh, sample = {}, False, None
                latest, fresh = (frame.number, event, call), True
                if (event.value ^ held[event.address]) & bits[event.address]:
                    changes.pop(event.offset, None)
                    changes[event.offset] = latest
                held[event.address] = event.value
            if is_last:
                break
            if sample is not None:
                changes, fresh = {}, False
    if latest is None:
        return None
    writes = [*reversed(changes.values())][: 1 + MOST_EARLIER_WRITES] or [latest]
    moment, *earlier = (Moment.of(*write, build.code) for write in writes)
    return WriteOrigin(moment, earlier, fresh)
