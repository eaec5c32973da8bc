"""Reads and writes recorded input. Row k of a movie is held during frame k; both count from 0."""

from pathlib import Path

from harness.movies.bk2 import read_bk2
from harness.movies.fm2 import read_fm2
from harness.movies.movie import FCEUX_START_OFFSET, MAX_START_OFFSET, MOVIE_SUFFIX, Input, Movie
from harness.movies.recorder import Recorder, write_movie
from harness.support.errors import HarnessError
from harness.support.text import check_size, open_input

__all__ = [
    "FCEUX_START_OFFSET",
    "MAX_START_OFFSET",
    "MOVIE_SUFFIX",
    "OTHER_MOVIE_SUFFIXES",
    "Input",
    "Movie",
    "Recorder",
    "load_movie",
    "write_movie",
]

OTHER_MOVIE_SUFFIXES = (".mmo", ".bk2")
"""Mesen's, which `load_movie` refuses, and BizHawk's."""
LARGEST_FILE = 512 << 20


def load_movie(path: Path | str) -> Movie:
    path = Path(path)
    check_size(path, LARGEST_FILE)
    with open_input(path) as stream:
        if not stream.seekable():
            raise HarnessError("a movie is read more than once, so it cannot be a pipe", path)
        is_zip = stream.read(4) == b"PK\3\4"
    return read_bk2(path) if is_zip else read_fm2(path)
