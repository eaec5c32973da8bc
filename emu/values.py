"""Defines the plain values that go into and come out of a `Console`."""

from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple


class Button(IntFlag):
    """Names the buttons, in the order in which a pad reports them."""

    A = 1
    B = 2
    SELECT = 4
    START = 8
    UP = 16
    DOWN = 32
    LEFT = 64
    RIGHT = 128


@dataclass(frozen=True)
class Registers:
    a: int
    x: int
    y: int
    s: int
    p: int  # bit 5 reads as set and bit 4 as clear; the chip stores neither
    pc: int

    @property
    def carry(self) -> bool:
        return bool(self.p & 0x01)

    @property
    def zero(self) -> bool:
        return bool(self.p & 0x02)

    @property
    def overflow(self) -> bool:
        return bool(self.p & 0x40)

    @property
    def negative(self) -> bool:
        return bool(self.p & 0x80)


@dataclass(frozen=True)
class CallResult:
    registers: Registers  # as the routine's RTS left them
    cycles: int  # the JSR and the RTS included


class Visit(NamedTuple):
    """Records the CPU just before it ran the instruction at `pc`."""

    pc: int
    cycle: int
    a: int
    x: int
    y: int
    s: int
    p: int


class Access(NamedTuple):
    """Records one cycle on the CPU's bus."""

    address: int
    value: int
    written: bool
