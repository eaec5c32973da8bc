"""Reads the label files of VICE, Mesen and FCEUX, which have names and little else."""

import re
from collections.abc import Iterator
from pathlib import Path

from emu.hardware import CARTRIDGE_RAM, PRG_ROM
from harness.game.symbols.table import Kind, Symbol, Symbols, index
from harness.support.errors import HarnessError
from harness.support.wording import excerpt

HEX = "[0-9A-Fa-f]{1,8}"
VICE_LINE = re.compile(rf"al\s+(?:C:)?({HEX})\s+\.?(\S+)")
MESEN_LINE = re.compile(rf"(\w+):({HEX})(?:-({HEX}))?:([^:]*)(?::.*)?")
NL_LINE = re.compile(rf"\$({HEX})(?:/({HEX}))?#([^#]*)(?:#.*)?")
NL_NAME = re.compile(r"(.+)\.(ram|[0-9a-f]{1,3})\.nl", re.IGNORECASE)

BANK_SIZE = 0x4000
MESEN_PRG = ("P", "NesPrgRom")
MESEN_ADDRESSES = ("R", "NesInternalRam", "G", "NesMemory")
MESEN_CARTRIDGE_RAM = ("S", "NesSaveRam", "W", "NesWorkRam")


def read_vice(path: Path, text: str) -> Symbols:
    lines = _matches(path, text, VICE_LINE, "al 00C000 .reset")
    return _table(
        path, [Symbol(name, int(address, 16), kind=Kind.LABEL) for address, name in lines]
    )


def read_mlb(path: Path, text: str, prg_size: int) -> Symbols:
    symbols = []
    for memory, first, last, name in _matches(path, text, MESEN_LINE, "NesInternalRam:0010:lives"):
        start = int(first, 16)
        size = max(int(last, 16) - start + 1, 1) if last else None
        if memory in MESEN_PRG:
            address = _likely_address(start, prg_size)
            symbols.append(Symbol(name, address, size, kind=Kind.FLOATING, offset=start))
        elif memory in MESEN_CARTRIDGE_RAM:
            symbols.append(
                Symbol(name, CARTRIDGE_RAM[start % len(CARTRIDGE_RAM)], size, kind=Kind.LABEL)
            )
        elif memory in MESEN_ADDRESSES:
            symbols.append(Symbol(name, start, size, kind=Kind.LABEL))
    return _table(path, symbols)


def nl_files(path: Path) -> list[Path]:
    """Lists the files that go with one of FCEUX's: it has one for RAM and one for each bank."""
    rom_name = path.name.lower().rsplit(".", 2)[0]
    files = sorted({path, *path.parent.glob("*")})
    return [
        f for f in files if (parts := NL_NAME.fullmatch(f.name)) and parts[1].lower() == rom_name
    ]


def read_nl(path: Path, texts: dict[Path, str]) -> Symbols:
    symbols = []
    for file, text in texts.items():
        bank = file.name.lower().split(".")[-2]
        for number, size, name in _matches(file, text, NL_LINE, "$C000#reset#", "\\"):
            address, offset = int(number, 16), None
            if bank != "ram" and address >= PRG_ROM.start:
                offset = int(bank, 16) * BANK_SIZE + address % BANK_SIZE
            length = int(size, 16) if size else None
            symbols.append(Symbol(name, address, length, kind=Kind.LABEL, offset=offset))
    return _table(path, symbols)


def _likely_address(offset: int, prg_size: int) -> int:
    """Guesses an address as on most boards: the last 16 KiB at $C000, other banks at $8000."""
    return (0xC000 if offset >= prg_size - BANK_SIZE else PRG_ROM.start) + offset % BANK_SIZE


def _matches(
    path: Path, text: str, pattern: re.Pattern[str], example: str, *comments: str
) -> Iterator[tuple[str, ...]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if match := pattern.fullmatch(line):
            yield match.groups("")
        elif line and not line.startswith(comments):
            cause = f"expected a line like {example!r}, not {excerpt(line)}"
            raise HarnessError(cause, path, f"line {number}")


def _table(path: Path, symbols: list[Symbol]) -> Symbols:
    named = [symbol for symbol in symbols if symbol.name]  # the others only carry a comment
    if not named:
        raise HarnessError("holds no symbols", path)
    return Symbols(path, index(named))
