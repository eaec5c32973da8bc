"""The one place that reads users' text, so that encodings and line ends never matter."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from harness.support.errors import HarnessError

# Far above any real line, and it keeps a file with no line ends from filling memory.
MAX_LINE_LENGTH = 1 << 22
MAX_WHOLE_FILE = 512 << 20  # of one that is read at once, such as a debug file
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedReader]:
    """Opens a file as bytes. A failure to open or read it becomes a HarnessError."""
    if path.is_dir():
        raise HarnessError("this is a folder, not a file", path)
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise HarnessError(f"cannot read: {error.strerror}", path) from error


@contextmanager
def open_text_input(path: Path) -> Iterator[TextIO]:
    """Whatever its encoding and line ends, the file reads as if it had ours."""
    with open_input(path) as stream:
        try:
            zipped = stream.peek(2).startswith(GZIP_MAGIC)
            with as_text(gzip.GzipFile(fileobj=stream) if zipped else stream) as text:
                yield text
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise HarnessError("the gzip data is damaged or cut short", path) from error


def as_text(stream: io.BufferedReader | gzip.GzipFile | zipfile.ZipExtFile) -> TextIO:
    # A stray byte is most often an accent in a comment, which must not stop the reading.
    return io.TextIOWrapper(stream, _encoding(stream.peek(4)), errors="replace")


def read_text(path: Path) -> str:
    too_large = HarnessError(f"over {MAX_WHOLE_FILE >> 20} MiB, which is too large", path)
    with open_text_input(path) as stream:
        if path.stat().st_size > MAX_WHOLE_FILE:
            raise too_large
        text = stream.read(MAX_WHOLE_FILE)
        if stream.read(1):
            raise too_large
    if "\0" in text:
        raise HarnessError("this is not a text file", path)
    return text


def read_lines(path: Path) -> Generator[tuple[int, str], None, None]:
    """Streams (line number, line without its ending)."""
    with open_text_input(path) as text:
        yield from lines_of(text, path)


def lines_of(text: TextIO, file: Path | str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), 1):
        if "\0" in line or len(line) == MAX_LINE_LENGTH:
            raise HarnessError("this is not a text file", file, f"line {number}")
        yield number, line.removesuffix("\n")


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # All our formats begin with ASCII, so zeros give away UTF-16 that has no mark.
    match [byte == 0 for byte in start[:4]]:
        case [False, True, False, True]:
            return "utf-16-le"
        case [True, False, True, False]:
            return "utf-16-be"
    return "utf-8-sig"
