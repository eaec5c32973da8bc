"""Defines the construct adapters that turn bytes of RAM into values, and back.

Each works on a whole column, which is a list with one item for each slot: parsing so is some
twenty times cheaper than parsing actor by actor. From the bytes upwards they stack as

    SplitBytes -> Masked -> Signed -> one of Number, FixedPoint, Enum and Flags

In Python every value is an int. Fixed point stays in its smallest unit, so nothing is rounded.
"""

import operator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

import construct

from harness.support.errors import HarnessError
from harness.support.wording import unknown

if TYPE_CHECKING:  # only the stubs are generic
    Construct = construct.Construct[Any, Any]
    Adapter = construct.Adapter[Any, Any, Any, Any]
else:
    Construct, Adapter = construct.Construct, construct.Adapter


class SplitBytes(Adapter):
    """Joins planes of bytes, the least significant first, into unsigned numbers.

    The 6502 indexes by one byte, so games keep all the low bytes in one array and all the high
    bytes in another. In an array of structs, a plane's bytes are a stride apart.
    """

    def __init__(self, planes: Construct, count: int, stride: int) -> None:
        super().__init__(planes)
        self.count, self.stride = count, stride

    def _decode(self, obj: list[bytes], context: Any, path: str) -> list[int]:
        values = list(obj[-1][:: self.stride])
        for plane in obj[-2::-1]:
            lows = plane[:: self.stride]
            values = [high << 8 | low for high, low in zip(values, lows, strict=True)]
        return values

    def _encode(self, obj: list[int], context: Any, path: str) -> list[bytes]:
        planes = [bytes(value >> 8 * n & 0xFF for value in obj) for n in range(self.count)]
        if self.stride == 1:
            return planes
        # Other fields lie between this one's bytes.
        merged = list(map(bytearray, self.subcon.parse_stream(context._params.ram)))
        for whole, plane in zip(merged, planes, strict=True):
            whole[:: self.stride] = plane
        return list(map(bytes, merged))


class Masked(Adapter):
    """Takes one run of bits, shifted down. Writing keeps the other bits."""

    def __init__(self, subcon: Construct, mask: int) -> None:
        super().__init__(subcon)
        self.mask, self.shift = mask, (mask & -mask).bit_length() - 1

    def _decode(self, obj: list[int], context: Any, path: str) -> list[int]:
        return [(value & self.mask) >> self.shift for value in obj]

    def _encode(self, obj: list[int], context: Any, path: str) -> list[int]:
        pairs = zip(self.subcon.parse_stream(context._params.ram), obj, strict=True)
        return [old & ~self.mask | value << self.shift for old, value in pairs]


class Signed(Adapter):
    """Reads so many bits as two's complement."""

    def __init__(self, subcon: Construct, bits: int) -> None:
        super().__init__(subcon)
        self.sign = 1 << bits - 1

    def _decode(self, obj: list[int], context: Any, path: str) -> list[int]:
        return [(value ^ self.sign) - self.sign for value in obj]

    def _encode(self, obj: list[int], context: Any, path: str) -> list[int]:
        return [value % (2 * self.sign) for value in obj]


class Named(int):
    """Is an enum or flags value: an int that also has a `name`."""

    name: str

    def __new__(cls, value: int, name: str = "") -> Self:
        self = super().__new__(cls, value)
        self.name = name
        return self

    def __repr__(self) -> str:
        return self.name


class ValueFormat(Adapter):
    """Says what a number stands for, and how a trace words it."""

    def show(self, value: int) -> str:
        return str(value)

    def from_text(self, text: str) -> int:
        """Reverses `show`. It raises ValueError for text that no value has."""
        return int(text)

    def lookup(self, name: str) -> int:
        raise HarnessError(f"expected a whole number, not {name!r}")

    def number(self, value: int | str) -> int:
        """Gives the number for a value that a user wants to write."""
        try:
            return self.lookup(value) if isinstance(value, str) else operator.index(value)
        except TypeError:
            cause = f"{value!r} is not a whole number; fixed point is given in its smallest unit"
            raise HarnessError(cause) from None

    def _decode(self, obj: list[int], context: Any, path: str) -> list[int]:
        return obj

    def _encode(self, obj: list[int | str], context: Any, path: str) -> list[int]:
        return list(map(self.number, obj))


class Number(ValueFormat):
    """Stands for itself."""

    def in_whole_units(self, value: int) -> int | Fraction:
        return value


class Hex(Number):
    """Is a byte that no layout describes."""

    def show(self, value: int) -> str:
        return f"${value:02X}"

    def from_text(self, text: str) -> int:
        return int(text.removeprefix("$"), 16)


class FixedPoint(Number):
    def __init__(self, subcon: Construct, fraction_bits: int) -> None:
        super().__init__(subcon)
        self.fraction_bits = fraction_bits

    def in_whole_units(self, value: int) -> Fraction:
        return Fraction(value, 1 << self.fraction_bits)

    def show(self, value: int) -> str:
        """Words a value in whole units, exactly: n / 2**k is n * 5**k / 10**k, which ends."""
        bits = self.fraction_bits
        whole, fraction = divmod(abs(value) * 5**bits, 10**bits)
        digits = f"{whole}.{fraction:0{bits}}".rstrip("0") if fraction else str(whole)
        return f"-{digits}" if value < 0 else digits

    def from_text(self, text: str) -> int:
        whole, _, fraction = text.partition(".")
        return (int(whole + fraction) << self.fraction_bits) // int(10 ** len(fraction))


class Enum(ValueFormat):
    def __init__(self, subcon: Construct, members: dict[str, int]) -> None:
        super().__init__(subcon)
        self.members = members

    def show(self, value: int) -> str:
        return next((name for name, v in self.members.items() if v == value), str(value))

    def from_text(self, text: str) -> int:
        return self.members[text] if text in self.members else int(text)

    def lookup(self, name: str) -> int:
        if name not in self.members:
            raise HarnessError(unknown("member", name, self.members))
        return self.members[name]

    def _decode(self, obj: list[int], context: Any, path: str) -> list[int]:
        named = {value: Named(value, self.show(value)) for value in set(obj)}
        return [named[value] for value in obj]


class Flags(Enum):
    """Is an enum whose members are bit masks, which combine."""

    def show(self, value: int) -> str:
        """Words a value as `player|enemy`. Bits with no name follow in hex, so none is lost."""
        names = []
        for name, mask in self.members.items():
            if mask.bit_count() == 1 and value & mask:
                names.append(name)
                value &= ~mask
        if value:
            names.append(f"${value:02X}")
        return "|".join(names) or "0"

    def from_text(self, text: str) -> int:
        parts = text.split("|")
        return sum(self.members.get(part) or int(part.removeprefix("$"), 16) for part in parts)

    def lookup(self, name: str) -> int:
        value = 0
        for flag in name.split("|"):
            if flag not in self.members:
                raise HarnessError(unknown("flag", flag, self.members))
            value |= self.members[flag]
        return value
