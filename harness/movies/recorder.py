"""Writes an .fm2 movie that FCEUX can play too."""

import base64
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from emu import Console
from harness.movies.fm2 import OFFSET_KEY, PAD, RAM_FILLS, commands_of
from harness.movies.movie import Input
from harness.support.output import open_text, writing

PAD_LETTERS = "RLDUTSBA"
FCEUX_VERSION = 20605  # the release whose dialect this is


class Recorder:
    """Each row reaches the file as it is added, so even a killed process leaves a good movie."""

    def __init__(self, path: Path, console: Console, rom_name: str, start_offset: int = 0) -> None:
        self.path = path
        with writing(path):
            self._stream = open_text(path)
        self.can_cut = path.is_file()  # as a pipe is not
        header = {
            "version": 3,
            "emuVersion": FCEUX_VERSION,
            "rerecordCount": 0,
            "palFlag": 0,
            "romFilename": " ".join(rom_name.split()),
            "romChecksum": f"base64:{base64.b64encode(console.cartridge.md5).decode()}",
            "guid": str(uuid.uuid4()).upper(),
            "fourscore": 0,
            "port0": PAD,
            "port1": PAD,
            "port2": 0,
            "RAMInitOption": RAM_FILLS.index(console.power_on.ram),
            "RAMInitSeed": console.power_on.seed,
            OFFSET_KEY: start_offset,
        }
        self._header = "".join(f"{key} {value}\n" for key, value in header.items())
        self._write(self._header)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with writing(self.path):
            self._stream.close()

    def add(self, row: Input) -> None:
        self.extend([row])

    def extend(self, rows: Iterable[Input]) -> None:
        self._write("".join(map(_line, rows)))

    def cut(self, frames: int) -> None:
        """Keeps only so many rows. All rows are of one length."""
        header_size = len(self._header.encode(errors="replace"))
        with writing(self.path):
            self._stream.seek(header_size + frames * len(_line(Input())))
            self._stream.truncate()

    def _write(self, text: str) -> None:
        with writing(self.path):
            self._stream.write(text)
            self._stream.flush()


def _line(row: Input) -> str:
    return f"|{commands_of(row)}|{_pad_columns(row.pad1)}|{_pad_columns(row.pad2)}||\n"


def _pad_columns(buttons: int) -> str:
    return "".join(
        letter if buttons & 0x80 >> column else "." for column, letter in enumerate(PAD_LETTERS)
    )
