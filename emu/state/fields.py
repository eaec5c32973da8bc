"""Reads and writes every saved field of a machine's parts, found from their annotations."""

import struct
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from emu.core.machine import Machine
from emu.core.mappers.mapper import Mapper
from emu.core.part import Field, Part, fields
from emu.state.format import Block


class SavedFields:
    """A field's name is its path from the machine, such as `ppu.scroll.v`."""

    def __init__(self, machine: Machine, mapper: type[Mapper]) -> None:
        found = list(_walk(machine, Machine, "", mapper, frozenset()))
        numbers = [(name, part, field) for name, part, field in found if field.size is None]
        self.names = tuple(name for name, _, _ in numbers)
        self._machine = machine  # the arrays below are views into its parts
        self._get_numbers = attrgetter(*self.names)
        self._slots = [(part, field.name, field.kind is bool) for _, part, field in numbers]
        self._arrays: dict[str, tuple[Any, struct.Struct | None]] = {
            name: (
                getattr(part, field.name),
                struct.Struct(f"<{field.size}q") if field.kind is list else None,
            )
            for name, part, field in found
            if field.size is not None
        }

    def numbers(self) -> tuple[int, ...]:
        numbers: tuple[int, ...] = self._get_numbers(self._machine)
        return numbers

    def set_numbers(self, numbers: Sequence[int]) -> None:
        for (part, name, is_flag), number in zip(self._slots, numbers, strict=True):
            setattr(part, name, number != 0 if is_flag else number)

    def blocks(self) -> dict[str, Block]:
        return {
            name: layout.pack(*array) if layout else array
            for name, (array, layout) in self._arrays.items()
        }

    def set_blocks(self, blocks: dict[str, Block]) -> None:
        for name, (array, layout) in self._arrays.items():
            if layout:
                for index, number in enumerate(layout.unpack(blocks[name])):
                    array[index] = number
            else:
                array[:] = blocks[name]


def _walk(
    part: object, kind: type, prefix: str, mapper: type[Mapper], owned_above: frozenset[type]
) -> Iterator[tuple[str, object, Field]]:
    """A part that several others refer to is saved once, under the one nearest the machine."""
    children = {field.kind for field in fields(kind) if issubclass(field.kind, Part)}
    for field in fields(kind):
        if field.kind not in children:
            if field.saved:
                yield prefix + field.name, part, field
        elif field.kind not in owned_above:
            child = mapper if field.kind is Mapper else field.kind
            path = f"{prefix}{field.name}."
            yield from _walk(getattr(part, field.name), child, path, mapper, owned_above | children)
