"""ROM files: iNES and NES 2.0, plain or alone in a zip."""

import hashlib
import io
import os
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from construct import BitsInteger, BitStruct, Bytes, Const, Flag, Int8ul, Nibble, Padding, Struct

from emu.core.mappers import MAPPERS
from emu.core.memory import KIB
from emu.errors import RomError, RomWarning

MAGIC = b"NES\x1a"
HEADER_SIZE = 16
TRAINER_SIZE = 512
MAX_FILE_SIZE = 32 * KIB * KIB  # several times the largest ROM on any supported board

HEADER = Struct(
    Const(MAGIC),
    "prg_units" / Int8ul,
    "chr_units" / Int8ul,
    "board"
    / BitStruct(
        "mapper_low" / Nibble,
        "four_screen" / Flag,
        "trainer" / Flag,
        "battery" / Flag,
        "vertical" / Flag,
        "mapper_middle" / Nibble,
        "version" / BitsInteger(2),
        "console" / BitsInteger(2),
    ),
    "tail" / Bytes(8),
)
NES2_TAIL = BitStruct(
    "submapper" / Nibble,
    "mapper_high" / Nibble,
    "chr_high" / Nibble,
    "prg_high" / Nibble,
    "prg_nvram" / Nibble,
    "prg_ram" / Nibble,
    "chr_nvram" / Nibble,
    "chr_ram" / Nibble,
    Padding(6),
    "region" / BitsInteger(2),
    Padding(24),
)
NES2 = 2
REGIONS = ("NTSC", "PAL", "NTSC", "Dendy")  # the third runs on either

# iNES cannot state RAM sizes, so a board gets the most that it was made with.
INES_PRG_RAM = {1: 32 * KIB, 30: 0, 111: 0}
INES_CHR_RAM = {28: 32 * KIB, 30: 32 * KIB, 111: 32 * KIB}


@dataclass(frozen=True, repr=False)
class Cartridge:
    """A ROM file's contents, and what its header says of the board."""

    name: str
    prg: bytes
    chr: bytes  # empty on a board with CHR RAM
    trainer: bytes
    mapper: int
    submapper: int
    prg_ram_size: int
    chr_ram_size: int
    battery: bool
    vertical: bool
    four_screen: bool
    region: str

    @cached_property
    def sha256(self) -> str:
        """Of PRG and CHR, so that mending a header does not make it another game."""
        return hashlib.sha256(self.prg + self.chr).hexdigest()

    @cached_property
    def md5(self) -> bytes:
        """As FCEUX puts it in a movie: it pads each chip to a power of two."""
        padded = (rom.ljust(1 << (len(rom) - 1).bit_length(), b"\xff") for rom in self._chips())
        return hashlib.md5(b"".join(padded), usedforsecurity=False).digest()

    def _chips(self) -> list[bytes]:
        return [rom for rom in (self.prg, self.chr) if rom]

    def __repr__(self) -> str:
        return f"<Cartridge {self.name}, mapper {self.mapper}>"


def load(rom: str | os.PathLike[str] | bytes) -> Cartridge:
    if isinstance(rom, bytes | bytearray | memoryview):
        name, data = "ROM image", bytes(rom)
    else:
        name = os.fspath(rom)
        data = _read(name)
    if data.startswith(b"PK"):
        name, data = _unzip(name, data)
    return _parse(name, data)


def _read(name: str) -> bytes:
    try:
        with Path(name).open("rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise RomError(f"{name}: cannot read it: {error.strerror}") from None
    if len(data) > MAX_FILE_SIZE:
        raise RomError(f"{name}: over {MAX_FILE_SIZE >> 20} MiB, which is too large for a ROM")
    return data


def _unzip(name: str, data: bytes) -> tuple[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            roms = [
                member
                for member in archive.namelist()
                # macOS adds a "._" file of the same extension beside each real one.
                if member.lower().endswith(".nes") and not Path(member).name.startswith("._")
            ]
            if len(roms) != 1:
                listed = f" ({', '.join(map(repr, roms[:3]))})" if roms else ""
                raise RomError(f"{name}: the zip holds {len(roms)} .nes files{listed}, not one")
            with archive.open(roms[0]) as file:
                data = file.read(MAX_FILE_SIZE + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        raise RomError(f"{name}: cannot open the zip: {error}") from None
    if len(data) > MAX_FILE_SIZE:
        raise RomError(f"{name}: {roms[0]!r} unpacks to over {MAX_FILE_SIZE >> 20} MiB")
    return f"{name} ({roms[0]})", data


def _parse(name: str, data: bytes) -> Cartridge:
    if not data.startswith(MAGIC):
        found = f"it starts with {data[:4]!r}" if data else "it is empty"
        raise RomError(f"{name}: byte 0: not an iNES ROM: {found}")
    if len(data) < HEADER_SIZE:
        raise RomError(f"{name}: byte {len(data)}: the file ends inside its 16-byte header")
    header = HEADER.parse(data)
    describe = _describe_nes2 if header.board.version == NES2 else _describe_ines
    prg_size, chr_size, board = describe(name, header)

    if board["mapper"] not in MAPPERS:
        supported = ", ".join(map(str, MAPPERS))
        raise RomError(
            f"{name}: header byte 6: mapper {board['mapper']} is not supported (only {supported})"
        )
    if prg_size == 0:
        raise RomError(f"{name}: header byte 4: it declares no PRG ROM")
    prg_start = HEADER_SIZE + TRAINER_SIZE * header.board.trainer
    chr_start = prg_start + prg_size
    if len(data) < chr_start + chr_size:
        raise RomError(
            f"{name}: byte {len(data)}: the file is cut short: its header declares {prg_size} "
            f"bytes of PRG and {chr_size} of CHR, which need {chr_start + chr_size}"
        )
    if board["region"] != "NTSC":
        _warn(f"{name}: made for {board['region']} consoles; running it as NTSC")
    return Cartridge(
        name=name,
        prg=data[prg_start:chr_start],
        chr=data[chr_start : chr_start + chr_size],
        trainer=data[HEADER_SIZE:prg_start],
        battery=header.board.battery,
        vertical=header.board.vertical,
        four_screen=header.board.four_screen,
        **board,
    )


def _describe_ines(name: str, header: Any) -> tuple[int, int, dict[str, Any]]:
    # Old tools signed their names in the header's unused bytes, from byte 7 or byte 8.
    archaic = header.board.version != 0
    junk = archaic or any(header.tail[4:])
    if junk:
        _warn(f"{name}: ignoring junk in header bytes {7 if archaic else 8}-15")
    mapper = header.board.mapper_low | (0 if archaic else header.board.mapper_middle << 4)
    board = {
        "mapper": mapper,
        "submapper": 0,
        "prg_ram_size": INES_PRG_RAM.get(mapper, 8 * KIB),
        "chr_ram_size": INES_CHR_RAM.get(mapper, 8 * KIB),
        "region": "PAL" if header.tail[1] & 1 and not junk else "NTSC",
    }
    return (header.prg_units or 256) * 16 * KIB, header.chr_units * 8 * KIB, board


def _describe_nes2(name: str, header: Any) -> tuple[int, int, dict[str, Any]]:
    tail = NES2_TAIL.parse(header.tail)
    mapper = tail.mapper_high << 8 | header.board.mapper_middle << 4 | header.board.mapper_low
    chr_ram_size = _ram_size(tail.chr_ram) + _ram_size(tail.chr_nvram)
    board = {
        "mapper": mapper,
        "submapper": tail.submapper,
        "prg_ram_size": _ram_size(tail.prg_ram) + _ram_size(tail.prg_nvram),
        "chr_ram_size": chr_ram_size or INES_CHR_RAM.get(mapper, 8 * KIB),
        "region": REGIONS[tail.region],
    }
    prg_size = _rom_size(header.prg_units, tail.prg_high, 16 * KIB)
    return prg_size, _rom_size(header.chr_units, tail.chr_high, 8 * KIB), board


def _rom_size(low: int, high: int, unit: int) -> int:
    if high == 0xF:  # an exponent and a small odd multiplier
        return (1 << (low >> 2)) * (2 * (low & 3) + 1)
    return (high << 8 | low) * unit


def _ram_size(shift: int) -> int:
    return 64 << shift if shift else 0


def _warn(message: str) -> None:
    warnings.warn(message, RomWarning, stacklevel=2)
