"""Compares a replay with its golden, and parses neither for as long as their text is the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from harness.support.text import open_text_input
from harness.traces.diff import Diff, diff_traces
from harness.traces.reader import parse_body, read_trace
from harness.traces.stream import TraceStream
from harness.traces.trace import Trace


def diff_with_golden(path: Path, replay: TraceStream) -> Diff:
    """Gives just what `diff_traces` would, had the replay been written to a file."""
    golden = read_trace(path)
    agreed_lines = 0
    disputed = ""
    with _body_of(path) as body:
        for text in replay.body:
            if body.read(len(text)) != text:
                disputed = text
                break
            agreed_lines += text.count("\n")
        same_text = not disputed and not body.read(1)

    diff = diff_traces(Trace(golden.header, iter(())), Trace(replay.header, iter(())))
    if same_text and diff.same:
        diff.frames_compared = replay.frames
        return diff
    # The part of the replay that has gone by need not run again: the golden is a copy of it.
    with _body_of(path) as body:
        rest = chain.from_iterable(text.split("\n") for text in chain([disputed], replay.body))
        lines = chain(islice(body, agreed_lines), rest)
        return diff_traces(golden, parse_body(replay.header, lines, "the obtained trace"))


@contextmanager
def _body_of(path: Path) -> Iterator[TextIO]:
    """A trace file, opened at the first line after its header."""
    with open_text_input(path) as stream:
        start = stream.tell()
        while (line := stream.readline()) and line.split()[:1] not in (["frame"], ["end"]):
            start = stream.tell()
        stream.seek(start)
        yield stream
