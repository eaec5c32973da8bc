"""Compares a run with its golden, and parses neither for as long as their text is the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TextIO

from harness.support.output import writing
from harness.support.text import open_text_input
from harness.traces.diff import Diff, diff_traces
from harness.traces.reader import parse_frames, read_trace
from harness.traces.stream import TraceStream
from harness.traces.trace import Agreement, Trace
from harness.traces.writer import write_text

SPOOL_IN_MEMORY = 4 << 20  # characters; more go to a temporary file
PIECE = 1 << 16


class Comparison:
    """Plays the stream through once, and can afterwards write its trace without playing it again.

    The part that agrees is in the golden already, so only the rest has to be kept.
    """

    def __init__(self, golden: Path, stream: TraceStream, rest: IO[str]) -> None:
        self._golden, self._stream, self._rest = golden, stream, rest
        self._agreed_characters = 0
        header = read_trace(golden).header
        # A batch is agreed once the next one is, as the golden may add to its last frame.
        last, agreed, after_last = "", (0, b""), (0, b"")
        with _body_of(golden) as body:
            for text in stream.body:
                if body.read(len(text)) != text:
                    break
                self._agreed_characters += len(last)
                last, agreed, after_last = text, after_last, (stream.frames, stream.last_sample)
            else:
                text = ""
            same_text = not text and not body.read(1)
        with writing("a temporary file"):
            for piece in chain([last, text], stream.body):
                rest.write(piece)

        self.agreed = Agreement(agreed[0], stream.values_in(agreed[1]))
        """Ends a whole batch before the first difference, if there is so much."""
        self.diff: Diff = diff_traces(Trace(header, iter(())), Trace(stream.header, iter(())))
        """Just what `diff_traces` would give, had the stream been written to a file."""
        if same_text and self.diff.same:
            self.diff.frames_compared, self.diff.has_values = stream.frames, True
            return
        rest.seek(0)
        frames, copies = tee(read_trace(golden, self.agreed).frames)
        got = chain(islice(copies, agreed[0]), parse_frames(stream.header, rest, agreed[0]))
        del copies  # or it would hold on to every later frame
        self.diff = diff_traces(Trace(header, frames), Trace(stream.header, got))

    def write(self, path: Path) -> None:
        """Writes the trace that was obtained. `path` may be the golden's own."""
        write_text(self._stream.header, self._obtained(), path)

    def _obtained(self) -> Iterator[str]:
        with _body_of(self._golden) as body:
            for left in range(self._agreed_characters, 0, -PIECE):
                yield body.read(min(left, PIECE))
        self._rest.seek(0)
        yield from self._rest


@contextmanager
def compare(golden: Path, stream: TraceStream) -> Iterator[Comparison]:
    with SpooledTemporaryFile(SPOOL_IN_MEMORY, "w+", encoding="utf-8", newline="\n") as rest:
        yield Comparison(golden, stream, rest)


@contextmanager
def _body_of(path: Path) -> Iterator[TextIO]:
    """Opens a trace file at the first line after its header."""
    with open_text_input(path) as stream:
        start = stream.tell()
        while (line := stream.readline()) and line.split()[:1] not in (["frame"], ["end"]):
            start = stream.tell()
        stream.seek(start)
        yield stream
