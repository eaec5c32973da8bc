"""Reads users' files, so that encodings and line ends never matter."""

import gzip
import io
import json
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
GZIP_MAGIC = b"\x1f\x8b"

files_read: set[Path] = set()
"""Every input since the command began. No output may replace one."""


@contextmanager
def open_input(path: Path) -> Iterator[io.BufferedReader]:
    """Opens a file as bytes. A failure to open or read it becomes a HarnessError."""
    if path.is_dir():
        raise HarnessError("this is a folder, not a file", path)
    files_read.add(path)
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise HarnessError(f"cannot read: {error.strerror}", path) from error


@contextmanager
def open_text_input(path: Path) -> Iterator[TextIO]:
    """Opens a file as text, whatever its encoding and line ends, and whether or not gzipped."""
    with open_input(path) as stream:
        try:
            zipped = stream.peek(2).startswith(GZIP_MAGIC)
            with as_text(gzip.GzipFile(fileobj=stream) if zipped else stream) as text:
                yield text
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise HarnessError("the gzip data is damaged or cut short", path) from error


@contextmanager
def unzipping(path: Path) -> Iterator[None]:
    """Turns a failure to unpack a zip file into a HarnessError that names it."""
    try:
        yield
    except HarnessError:
        raise
    except Exception as error:  # each decompressor has errors of its own, and zipfile a dozen
        cause = f"cannot unpack this zip file: {str(error) or 'it is cut short'}"
        raise HarnessError(cause, path) from error


def as_text(stream: io.BufferedReader | gzip.GzipFile | zipfile.ZipExtFile) -> TextIO:
    # A stray byte is most often an accent in a comment, which must not stop the reading.
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors="replace")


def read_text(path: Path, limit: int) -> str:
    """Reads a whole file of at most `limit` bytes."""
    check_size(path, limit)
    with open_text_input(path) as stream:
        text = stream.read(limit + 1)
    if len(text) > limit:
        raise _too_large(path, limit)
    if "\0" in text:
        raise HarnessError("this is not a text file", path)
    return text


def check_size(path: Path, limit: int) -> None:
    if path.is_file() and path.stat().st_size > limit:
        raise _too_large(path, limit)


def read_lines(path: Path) -> Generator[tuple[int, str], None, None]:
    """Streams (line number, line without its ending)."""
    with open_text_input(path) as text:
        yield from lines_of(text, path)


def lines_of(text: TextIO, file: Path | str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), 1):
        if "\0" in line or len(line) == MAX_LINE_LENGTH:
            raise HarnessError("this is not a text file", file, f"line {number}")
        yield number, line.removesuffix("\n")


def _too_large(path: Path, limit: int) -> HarnessError:
    return HarnessError(f"over {limit >> 20:,} MiB, which is too large", path)
