"""What a stored integer stands for: a number, a member of an enum, or a set of flags.

In Python every value is an int. Fixed point stays in its own units, so nothing is ever rounded.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from harness.support.errors import HarnessError
from harness.support.wording import unknown


class Named(int):
    """An enum or flags value: an int that also has a `name`."""

    name: str

    def __new__(cls, value: int, name: str = "") -> Self:
        self = super().__new__(cls, value)
        self.name = name
        return self

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Number:
    fraction_bits: int = 0

    def show(self, value: int) -> str:
        return _decimal(value, self.fraction_bits) if self.fraction_bits else str(value)

    def lookup(self, name: str) -> int:
        raise HarnessError(f"expected a whole number, not {name!r}")


@dataclass(frozen=True)
class Enum:
    members: dict[str, int]

    def show(self, value: int) -> str:
        return next((name for name, v in self.members.items() if v == value), str(value))

    def lookup(self, name: str) -> int:
        if name not in self.members:
            raise HarnessError(unknown("member", name, self.members))
        return self.members[name]


@dataclass(frozen=True)
class Flags:
    masks: dict[str, int]

    def show(self, value: int) -> str:
        """As `player|enemy`. Bits that have no name follow in hex, so none is lost."""
        names = []
        for name, mask in self.masks.items():
            if mask.bit_count() == 1 and value & mask:
                names.append(name)
                value &= ~mask
        if value:
            names.append(f"${value:02X}")
        return "|".join(names) or "0"

    def lookup(self, name: str) -> int:
        value = 0
        for flag in name.split("|"):
            if flag not in self.masks:
                raise HarnessError(unknown("flag", flag, self.masks))
            value |= self.masks[flag]
        return value


ValueFormat = Number | Enum | Flags


@lru_cache(maxsize=4096)
def _decimal(value: int, bits: int) -> str:
    """In whole units, exactly: n / 2**k is n * 5**k / 10**k, a decimal that ends."""
    whole, fraction = divmod(abs(value) * 5**bits, 10**bits)
    digits = f"{whole}.{fraction:0{bits}}".rstrip("0") if fraction else str(whole)
    return f"-{digits}" if value < 0 else digits
