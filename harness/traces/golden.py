"""Compares a run with its golden, and parses neither for as long as their text is the same."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TextIO

from harness.support.output import writing
from harness.support.text import MAX_LINE_LENGTH, open_text_input
from harness.traces.diff import Diff, diff_traces
from harness.traces.reader import BODY_WORDS, parse_frames, read_trace
from harness.traces.stream import TraceStream
from harness.traces.trace import Agreement, Header, Trace
from harness.traces.writer import write_text

SPOOL_IN_MEMORY = 4 << 20  # characters; more go to a temporary file
PIECE = 1 << 16
STEP_LINES = re.compile(r"\n(?:start|read)\b.*")
UPDATE_TIMING = re.compile(r"\n(?:update|end) [^\n@]*")  # all but its loop


class Obtained:
    """Keeps a stream's text, so that whether to write it can be decided once it has been played."""

    def __init__(self, stream: TraceStream, rest: IO[str]) -> None:
        self._stream, self._rest = stream, rest

    def write(self, path: Path) -> None:
        """`path` may be the golden's own."""
        write_text(self._stream.header, self._lines(), path)

    def _keep_the_rest(self) -> None:
        with writing("a temporary file"):
            for piece in self._stream.body:
                self._rest.write(piece)

    def _lines(self) -> Iterator[str]:
        self._rest.seek(0)
        yield from iter(self._rest.readline, "")  # the file itself would be closed with this


class Comparison(Obtained):
    """Plays the stream through once. What the golden has to the letter, it need not keep."""

    def __init__(self, golden: Path, stream: TraceStream, rest: IO[str]) -> None:
        super().__init__(stream, rest)
        self._golden, header = golden, read_trace(golden).header
        self._copied = 0  # characters
        self._is_identical, self._has_same_values = True, False
        self.agreed = self._match_text(header.by_update and stream.header.by_update)
        """Ends a whole batch before the first difference, if there is so much."""
        self.diff: Diff = diff_traces(Trace(header, iter(())), Trace(stream.header, iter(())))
        """Just what `diff_traces` would give, had the stream been written to a file."""
        if stream.shifts and self._has_same_values:
            self.diff.shifts = stream.shifts
        if self.diff.same and (self._is_identical or (stream.shifts and self._has_same_values)):
            self.diff.frames_compared, self.diff.has_values = stream.frames, True
        else:
            self.diff = self._parse_and_compare(header)
        has_same_steps = self._is_identical and _pacing(header) == _pacing(stream.header)
        self.is_current = self.diff.same and (has_same_steps or not header.by_update)
        """Whether an update would have nothing to write."""

    def _parse_and_compare(self, header: Header) -> Diff:
        ours, known = self._stream.header, self.agreed.frames
        frames = read_trace(self._golden, self.agreed).frames
        if ours.by_update:
            got = parse_frames(ours, self._lines(), agreed=self.agreed)
        else:
            self._rest.seek(0)
            frames, copies = tee(frames)
            got = chain(islice(copies, known), parse_frames(ours, self._rest, known))
            del copies  # or it would hold on to every later frame
        return diff_traces(Trace(header, frames), Trace(ours, got))

    def _match_text(self, by_update: bool) -> Agreement:
        """Finds how far the values agree. In tolerant traces the timing between them may not."""
        stream = self._stream
        # A batch is agreed once the next one is, as the golden may add to its last frame.
        last = text = ""
        agreed = after_last = (0, stream.last)
        with _body_of(self._golden) as body, writing("a temporary file"):
            values: _Values | None = None
            for text in stream.body:
                theirs = "" if values else body.read(len(text))
                if self._is_identical and theirs == text:
                    self._copied += len(last)
                else:
                    self._is_identical = False
                    values = values or (_Values(theirs, body) if by_update else None)
                    if not (values and values.go_on_with(_untimed(text))):
                        break
                    self._rest.write(last)
                last, agreed, after_last = text, after_last, (stream.frames, stream.last)
            else:
                text = ""
                self._is_identical = self._is_identical and not body.read(1)
                self._has_same_values = bool(values and values.is_used_up)
            self._rest.write(last + text)
        self._keep_the_rest()
        return Agreement(agreed[0], stream.values_in(*agreed[1]))

    def _lines(self) -> Iterator[str]:
        if left := self._copied:
            with _body_of(self._golden) as body:
                while left and (line := body.readline(left)):
                    left -= len(line)
                    yield line
        yield from super()._lines()


def _pacing(header: Header) -> tuple[object, ...]:
    return header.pins, header.origin.get("input"), header.origin.get("sample-at")


def _untimed(lines: str) -> str:
    return UPDATE_TIMING.sub("\n;", STEP_LINES.sub("", f"\n{lines}"))[1:]


class _Values:
    """Reads on in a tolerant trace, with its timing left out."""

    def __init__(self, already_read: str, body: TextIO) -> None:
        pieces = chain([already_read], iter(partial(body.read, PIECE), ""))
        self._pieces = (_untimed(each + body.readline(MAX_LINE_LENGTH)) for each in pieces)
        self._ahead = ""

    @property
    def is_used_up(self) -> bool:
        return not self._ahead and not any(self._pieces)

    def go_on_with(self, text: str) -> bool:
        while len(self._ahead) < len(text) and (piece := next(self._pieces, None)) is not None:
            self._ahead += piece
        theirs, self._ahead = self._ahead[: len(text)], self._ahead[len(text) :]
        return theirs == text


@contextmanager
def compare(golden: Path, stream: TraceStream) -> Iterator[Comparison]:
    with _spool() as rest:
        yield Comparison(golden, stream, rest)


@contextmanager
def spooled(stream: TraceStream) -> Iterator[Obtained]:
    """Plays a stream that has no golden."""
    with _spool() as rest:
        (obtained := Obtained(stream, rest))._keep_the_rest()
        yield obtained


def rewrite_header(path: Path, header: Header) -> None:
    def body() -> Iterator[str]:
        with _body_of(path) as stream:
            yield from stream

    write_text(header, body(), path)


def _spool() -> IO[str]:
    return SpooledTemporaryFile(SPOOL_IN_MEMORY, "w+", encoding="utf-8", newline="\n")


@contextmanager
def _body_of(path: Path) -> Iterator[TextIO]:
    """Opens a trace file at the first line after its header."""
    with open_text_input(path) as stream:
        start = stream.tell()
        while (line := stream.readline()) and BODY_WORDS.isdisjoint(line.split()[:1]):
            start = stream.tell()
        stream.seek(start)
        yield stream
