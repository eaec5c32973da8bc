"""One field of every slot, as a construct layout.

The 6502 indexes by one byte, so games keep a wide value as several byte arrays: all the low
bytes in one, all the high bytes in another. Here each such array is a plane; in an array of
structs, a plane's bytes are a stride apart. Parsing a whole column at once is some twenty times
cheaper than parsing actor by actor.
"""

import operator
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from construct import Array, Bytes

from emu import Cartridge
from harness.game.layouts.values import Named, Number, ValueFormat
from harness.game.symbols import Symbol
from harness.support.errors import HarnessError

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
        self,
        name: str,
        planes: Sequence[int],
        slots: int,
        signed: bool,
        meaning: ValueFormat,
        stride: int = 1,
        mask: int | None = None,
    ) -> None:
        """`planes` holds the address of each byte array, the least significant first.

        `mask` picks the run of bits that is the value, where the bytes hold others too.
        """
        self.name = name
        self.planes = tuple(planes)
        self.slots = slots
        self.signed = signed
        self.format = meaning
        self.stride = stride
        self.mask = mask or (1 << 8 * len(planes)) - 1
        self._shift = (self.mask & -self.mask).bit_length() - 1
        self._bits = self.mask.bit_count()
        self._lowest = -(1 << self._bits - 1) if signed else 0
        self.spans = [slice(start, start + (slots - 1) * stride + 1) for start in planes]
        self._planes = Array(len(planes), Bytes(slots))

    def raw(self, memory: Memory) -> bytes:
        """The column's bytes, plane after plane: cheap to take and to compare."""
        return b"".join([memory[span][:: self.stride] for span in self.spans])

    def decode(self, raw: bytes) -> list[int]:
        *lower_planes, top_plane = self._planes.parse(raw)
        values = array("b" if self.signed else "B", top_plane).tolist()  # the sign is in this one
        for plane in reversed(lower_planes):
            values = [high << 8 | low for high, low in zip(values, plane, strict=True)]
        return values if self._bits == 8 * len(self.planes) else list(map(self.value_in, values))

    def value_in(self, stored: int) -> int:
        """The value, given the number that the bytes make."""
        return (((stored & self.mask) >> self._shift) - self._lowest) % (
            1 << self._bits
        ) + self._lowest

    def stored(self, value: int) -> int:
        """The reverse, with the bits outside the mask clear."""
        return value << self._shift & self.mask

    def bits_of(self, slot: int) -> dict[int, int]:
        """Which bits of which addresses hold a slot's value, the least significant first."""
        masks = self.mask.to_bytes(len(self.planes), "little")
        addresses = (start + slot * self.stride for start in self.planes)
        return {address: mask for address, mask in zip(addresses, masks, strict=True) if mask}

    def read(self, memory: Memory) -> list[int]:
        """Every slot's value. Enums and flags come as `Named`."""
        values = self.decode(self.raw(memory))
        if isinstance(self.format, Number):
            return values
        return [Named(value, self.format.show(value)) for value in values]

    def write(self, memory: Memory, slot: int, value: int | str) -> None:
        """Sets one slot. An enum or flags value may be given by name."""
        if not 0 <= slot < self.slots:
            raise HarnessError(f"no slot {slot}; there are {self.slots}", place=self.name)
        self._store(memory, slot, self.checked(value))

    def write_all(self, memory: Memory, values: Sequence[int | str]) -> None:
        if len(values) != self.slots:
            raise HarnessError(f"{len(values)} values for {self.slots} slots", place=self.name)
        for slot, number in enumerate(list(map(self.checked, values))):
            self._store(memory, slot, number)

    def checked(self, value: int | str) -> int:
        """The integer that writing this value would store."""
        try:
            number = self.format.lookup(value) if isinstance(value, str) else operator.index(value)
        except HarnessError as error:
            raise HarnessError(error.cause, place=self.name) from None
        except TypeError:
            cause = f"{value!r} is not a whole number; fixed point is given in its smallest unit"
            raise HarnessError(cause, place=self.name) from None
        if not 0 <= number - self._lowest < 1 << self._bits:
            sign = "signed" if self.signed else "unsigned"
            raise HarnessError(f"{value} does not fit {self._bits} bits, {sign}", place=self.name)
        return number

    def _store(self, memory: Memory, slot: int, number: int) -> None:
        stored, others = self.stored(number), ~self.mask
        for start in self.planes:
            address = start + slot * self.stride
            kept = memory[address : address + 1][0] & others if others & 0xFF else 0
            memory[address] = kept | stored & 0xFF
            stored, others = stored >> 8, others >> 8


def covering_spans(columns: Iterable[Column]) -> list[slice]:
    """The stretch of internal RAM, and that of cartridge RAM, in which the columns lie."""
    planes = [(span.start, span.stop) for column in columns for span in column.spans]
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
