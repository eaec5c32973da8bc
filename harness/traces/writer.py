"""Writes a trace as text, a frame at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.output import replacing
from harness.traces.buttons import show_input
from harness.traces.trace import FORMAT, GLOBAL, SIGNATURE, Frame, Header, Trace

VARIABLES_PER_LINE = 8


class Written(NamedTuple):
    frames: int
    lag_frames: int


def write_trace(trace: Trace, path: Path) -> Written:
    """If anything goes wrong on the way, `path` is left as it was."""
    frames = lag_frames = 0
    with replacing(path) as stream:
        stream.writelines(f"{line}\n" for line in _header_lines(trace.header))
        for frame in trace.frames:
            stream.write("\n".join(_frame_lines(frame)) + "\n")
            frames += 1
            lag_frames += frame.lag
        stream.write(f"end {frames}\n")
    return Written(frames, lag_frames)


def _header_lines(header: Header) -> Iterator[str]:
    yield f"{SIGNATURE} {FORMAT}"
    for key, value in header.origin.items():
        yield f"{key} {value}"
    if header.is_raw:
        yield "raw-ram"
    elif header.variables:
        yield f"variables {' '.join(header.variables)}"
    for name, table in header.tables.items():
        label = f" label={table.label}" if table.label else ""
        yield f"table {name}[{table.slots}]{label} {' '.join(table.fields)}"
    yield ""


def _frame_lines(frame: Frame) -> Iterator[str]:
    words = (f"frame {frame.number}", show_input(frame.input), "lag" if frame.lag else "")
    yield " ".join(filter(None, words))
    for owner, values in frame.changes.items():
        if values is None:
            yield f"  {owner} empty"
            continue
        pairs = [f"{name}={value}" for name, value in values.items()]
        if owner == GLOBAL:
            for start in range(0, len(pairs), VARIABLES_PER_LINE):
                yield f"  {' '.join(pairs[start : start + VARIABLES_PER_LINE])}"
        else:
            yield f"  {owner} {' '.join(pairs)}"
