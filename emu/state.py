"""Saved states: every declared field of the core, stored under its name.

    "NESSTATE", version (2 bytes), SHA-256 of the ROM (32), length of the index (4)
    the index: lines of "name size", in UTF-8
    the values, in the index's order; integers are 8 bytes each
    CRC-32 of all the above (4)

Numbers are little-endian. Names, not positions, tie values to fields, so the core is free to
reorder them. Renaming or adding one needs a new version, and a step in `_upgrade`.
"""

import struct
import zlib
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import Any

from emu.core.machine import Machine
from emu.core.mappers.mapper import Mapper
from emu.core.part import Field, Part, fields
from emu.errors import StateError

MAGIC = b"NESSTATE"
VERSION = 1
HEADER = struct.Struct("<8sH32sI")
CHECKSUM = struct.Struct("<I")
INTEGER = struct.Struct("<q")

Values = dict[str, bytes | memoryview]


def pack(rom_sha256: str, values: Values) -> bytes:
    index = "".join([f"{name} {len(value)}\n" for name, value in values.items()]).encode()
    header = HEADER.pack(MAGIC, VERSION, bytes.fromhex(rom_sha256), len(index))
    body = b"".join([header, index, *values.values()])
    return body + CHECKSUM.pack(zlib.crc32(body))


def unpack(rom_sha256: str, state: bytes) -> Values:
    if not isinstance(state, bytes | bytearray | memoryview):
        raise TypeError(f"a saved state is bytes, not {type(state).__name__}")
    view = memoryview(state)
    if view[: len(MAGIC)] != MAGIC:
        raise StateError("this is not a saved state of nes-harness")
    if len(view) < HEADER.size + CHECKSUM.size:
        raise StateError("the saved state is cut short")
    _, version, rom, index_size = HEADER.unpack_from(view)
    if version != VERSION:
        raise StateError(f"the saved state is in format {version}; this release reads {VERSION}")
    body = view[: -CHECKSUM.size]
    if CHECKSUM.pack(zlib.crc32(body)) != view[-CHECKSUM.size :]:
        raise StateError("the saved state is cut short or altered: its checksum is wrong")
    if rom.hex() != rom_sha256:
        raise StateError(
            f"the saved state is of another ROM (SHA-256 {rom.hex()[:12]}, not {rom_sha256[:12]})"
        )
    start = HEADER.size + index_size
    values: Values = {}
    try:
        for line in str(body[HEADER.size : start], "utf-8").splitlines():
            name, size = line.split()
            values[name] = body[start : start + int(size)]
            start += int(size)
    except ValueError:
        raise StateError("the saved state's index is damaged") from None
    if start != len(body):
        raise StateError("the saved state's index does not match its contents")
    return values


def capture(machine: Machine, mapper: type[Mapper]) -> Values:
    values: Values = {}
    for name, field in _saved_fields(mapper).items():
        value = attrgetter(name)(machine)
        if field.kind is bytearray:
            values[name] = memoryview(value)
        elif field.kind is list:
            values[name] = struct.pack(f"<{field.size}q", *value)
        else:
            values[name] = INTEGER.pack(value)
    return values


def restore(machine: Machine, mapper: type[Mapper], values: Values) -> None:
    """`values` has the same names and sizes as `capture` gives."""
    for name, field in _saved_fields(mapper).items():
        path, _, attribute = name.rpartition(".")
        part: Any = attrgetter(path)(machine) if path else machine
        if field.kind is bytearray:
            getattr(part, attribute)[:] = values[name]
        elif field.kind is list:
            array = getattr(part, attribute)
            for index, (number,) in enumerate(INTEGER.iter_unpack(values[name])):
                array[index] = number
        else:
            setattr(part, attribute, field.kind(*INTEGER.unpack(values[name])))


@cache
def _saved_fields(mapper: type[Mapper]) -> dict[str, Field]:
    return dict(_walk(Machine, "", mapper, frozenset()))


def _walk(
    part: type, prefix: str, mapper: type[Mapper], owned_above: frozenset[type]
) -> Iterator[tuple[str, Field]]:
    """A part that several others refer to is saved once, under the one nearest the machine."""
    children = {field.kind for field in fields(part) if issubclass(field.kind, Part)}
    for field in fields(part):
        if not issubclass(field.kind, Part):
            if field.saved:
                yield prefix + field.name, field
        elif field.kind not in owned_above and field.saved:
            child = mapper if field.kind is Mapper else field.kind
            yield from _walk(child, f"{prefix}{field.name}.", mapper, owned_above | children)
