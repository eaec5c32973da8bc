"""Cartridge boards, one to a file, by iNES mapper number."""

from typing import Final

from emu.core.mappers.mapper import Mapper
from emu.core.mappers.nrom import Nrom

MAPPERS: Final[dict[int, type[Mapper]]] = {
    0: Nrom,
}
