"""Sample files and small helpers that the harness's tests share."""

import codecs
import subprocess
import sys
from pathlib import Path

import pytest

from harness.movies import load_movie
from harness.run import Recording, Run, Start

SAMPLES = Path(__file__).parent / "samples"

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "blank lines at the end": lambda text: f"{text}\n  \n\n".encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}
however_saved = pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def put(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def fm2(*pads, header=""):
    """A movie with a row for each of pad 1's states, such as "R" or "RA"; or for a whole row."""
    columns = ("".join(mark if mark in pad else "." for mark in "RLDUTSBA") for pad in pads)
    rows = (
        pad if pad.startswith("|") else f"|0|{pad1}|........||"
        for pad, pad1 in zip(pads, columns, strict=True)
    )
    return f"version 3\n{header}" + "".join(f"{row}\n" for row in rows)


def play(movie, console):
    """Gives each row once its frame has run. It shares no code with `Run`, which it checks."""
    wait = movie.start_offset
    for row in movie.rows:
        if row.power:
            console.power_cycle()
        elif row.reset:
            console.reset()
        if row.power or row.reset:
            wait = movie.start_offset
        console.set_buttons(row.pad1, 0)
        console.set_buttons(row.pad2, 1)
        console.run_frames(0 if wait > 0 else 1 - wait)
        wait = max(wait - 1, 0)
        yield row


def run_of(build, movie, video=False, **options):
    run = Run(build, Recording.of(load_movie(movie), Start()), **options)
    run.console.video = video
    return run


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300).stdout


def enlarged(picture, scale):
    return picture.repeat(scale, axis=0).repeat(scale, axis=1)
