"""One field of every slot, as a construct layout.

The 6502 indexes by one byte, so games keep a wide value as several byte arrays: all the low
bytes in one, all the high bytes in another. Here each such array is a plane. Parsing a whole
column at once is some twenty times cheaper than parsing actor by actor.
"""

import operator
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from construct import Array, Bytes, BytesInteger, ExprAdapter, IntegerError

from emu import Cartridge
from harness.errors import HarnessError
from harness.layouts.values import Meaning, Named, Number
from harness.symbols import Symbol

INTERNAL_RAM = range(0x0000, 0x0800)
CARTRIDGE_RAM = range(0x6000, 0x8000)
MAX_VALUE_BYTES = 4


class Memory(Protocol):
    """The CPU's address space: `Console.memory`, or a bytearray."""

    def __getitem__(self, addresses: slice, /) -> bytes | bytearray: ...

    def __setitem__(self, address: int, value: int, /) -> None: ...


class Column:
    """A field of a table, or a variable, which is a column with one slot."""

    def __init__(
        self, name: str, planes: Sequence[int], slots: int, signed: bool, meaning: Meaning
    ) -> None:
        """`planes` holds the address of each byte array, the least significant first."""
        self.name = name
        self.planes = tuple(planes)
        self.slots = slots
        self.signed = signed
        self.meaning = meaning
        self._spans = [slice(start, start + slots) for start in planes]
        self._value = BytesInteger(len(planes), signed=signed, swapped=True)
        self._column: Any = ExprAdapter(
            Array(len(planes), Bytes(slots)), self._join_planes, self._split_planes
        )

    def raw(self, memory: Memory) -> bytes:
        """The column's bytes, plane after plane: cheap to take and to compare."""
        return b"".join([memory[span] for span in self._spans])

    def decode(self, raw: bytes) -> list[int]:
        values: list[int] = self._column.parse(raw)
        return values

    def read(self, memory: Memory) -> list[int]:
        """Every slot's value. Enums and flags come as `Named`."""
        values = self.decode(self.raw(memory))
        if isinstance(self.meaning, Number):
            return values
        return [Named(value, self.meaning.show(value)) for value in values]

    def write(self, memory: Memory, slot: int, value: int | str) -> None:
        """Sets one slot. An enum or flags value may be given by name."""
        if not 0 <= slot < self.slots:
            raise HarnessError(f"no slot {slot}; there are {self.slots}", place=self.name)
        for start, byte in zip(self.planes, self._encode(value), strict=True):
            memory[start + slot] = byte

    def write_all(self, memory: Memory, values: Sequence[int | str]) -> None:
        if len(values) != self.slots:
            raise HarnessError(f"{len(values)} values for {self.slots} slots", place=self.name)
        addresses = [start + slot for start in self.planes for slot in range(self.slots)]
        for address, byte in zip(addresses, self._column.build(values), strict=True):
            memory[address] = byte

    def checked(self, value: int | str) -> int:
        """The integer that writing this value would store."""
        return self._value.parse(self._encode(value))

    def _join_planes(self, planes: Any, _context: object) -> list[int]:
        *lower_planes, top_plane = planes
        values = array("b" if self.signed else "B", top_plane).tolist()  # the sign is in this one
        for plane in reversed(lower_planes):
            values = [high << 8 | low for high, low in zip(values, plane, strict=True)]
        return values

    def _split_planes(self, values: Any, _context: object) -> list[bytes]:
        return [bytes(plane) for plane in zip(*map(self._encode, values), strict=True)]

    def _encode(self, value: int | str) -> bytes:
        try:
            number = self.meaning.lookup(value) if isinstance(value, str) else operator.index(value)
            return self._value.build(number)
        except HarnessError as error:
            raise HarnessError(error.cause, place=self.name) from None
        except TypeError:
            cause = f"{value!r} is not a whole number; fixed point is given in its smallest unit"
            raise HarnessError(cause, place=self.name) from None
        except IntegerError:
            sign = "signed" if self.signed else "unsigned"
            cause = f"{value} does not fit {8 * len(self.planes)} bits, {sign}"
            raise HarnessError(cause, place=self.name) from None


def covering_spans(columns: Iterable[Column]) -> list[slice]:
    """The stretch of internal RAM, and that of cartridge RAM, in which the columns lie."""
    planes = [(start, start + column.slots) for column in columns for start in column.planes]
    spans = []
    for ram in (INTERNAL_RAM, CARTRIDGE_RAM):
        if ends := [end for plane in planes if plane[0] in ram for end in plane]:
            spans.append(slice(min(ends), max(ends)))
    return spans


def column_at(symbol: Symbol) -> Column:
    """A symbol that no layout describes, taken as an unsigned number of the linker's size."""
    return Column(symbol.name, variable_planes(symbol), 1, False, Number())


def variable_planes(symbol: Symbol, size: int | None = None) -> range:
    """The addresses of a variable whose bytes lie together, low byte first."""
    size = size or symbol.size or 1
    check_in_ram(symbol, size)
    if size > MAX_VALUE_BYTES:
        raise HarnessError(f"{symbol.name} has {size} bytes: it is an array, not one number")
    return range(symbol.value, symbol.value + size)


def check_board_has(cartridge: Cartridge, name: str, address: int, file: Path | None) -> None:
    """Where a board has no RAM, reads give the open bus, which would pass for a steady value."""
    if address in CARTRIDGE_RAM and not cartridge.prg_ram_size:
        cause = f"${address:04X} is cartridge RAM, but the header of {cartridge.name} gives it none"
        raise HarnessError(cause, file, name)


def check_in_ram(symbol: Symbol, size: int) -> None:
    """Refuses `size` bytes at a symbol unless they are RAM, and all the symbol's own."""
    first, last = symbol.value, symbol.value + max(size, 1) - 1
    if not any(first in ram and last in ram for ram in (INTERNAL_RAM, CARTRIDGE_RAM)):
        raise HarnessError(f"{symbol.name} (${first:04X}-${last:04X}) is not in RAM")
    if symbol.size is not None and size > symbol.size:
        raise HarnessError(f"{size} bytes do not fit {symbol.name}, which has {symbol.size}")
