"""Recorded input. Row k of a movie is held during frame k; both count from 0."""

from pathlib import Path

from harness.movies.fm2 import read_fm2
from harness.movies.movie import Input, Movie
from harness.movies.recorder import Recorder

__all__ = ["MOVIE_SUFFIX", "OTHER_MOVIE_SUFFIXES", "Input", "Movie", "Recorder", "load_movie"]

MOVIE_SUFFIX = ".fm2"
OTHER_MOVIE_SUFFIXES = (".bk2", ".mmo")
"""BizHawk's and Mesen's. Both are zip files, which `load_movie` refuses."""


def load_movie(path: Path | str) -> Movie:
    """Reads a movie's header. Its rows stay on disk until they are asked for."""
    return read_fm2(Path(path))
