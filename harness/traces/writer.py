"""Writes a trace file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.support.output import replacing
from harness.traces.stream import TraceStream
from harness.traces.trace import FORMAT, PLAIN_FORMAT, SIGNATURE, Header


def write_trace(stream: TraceStream, path: Path) -> None:
    """Leaves `path` as it was if anything goes wrong on the way."""
    write_text(stream.header, stream.body, path)


def write_text(header: Header, body: Iterable[str], path: Path) -> None:
    with replacing(path) as file:
        file.writelines(f"{line}\n" for line in header_lines(header))
        file.writelines(body)


def header_lines(header: Header) -> Iterator[str]:
    yield f"{SIGNATURE} {FORMAT if header.by_update or header.media else PLAIN_FORMAT}"
    for key, value in header.origin.items():
        yield f"{key} {value}"
    if header.by_update:
        yield "tolerant"
    if header.pins:
        yield f"pin {' '.join(header.pins)}"
    if header.media:
        yield f"media {' '.join(header.media)}"
    if header.is_raw:
        yield "raw-ram"
    elif header.variables:
        yield f"variables {' '.join(header.variables)}"
    for name, table in header.tables.items():
        label = f" label={table.label}" if table.label else ""
        yield f"table {name}[{table.slots}]{label} {' '.join(table.fields)}"
    yield ""
