"""Records what a game's state was in each frame of a movie, and compares. See docs/traces.md.

A trace is a stream, whether it comes from a run or from a file, so its length costs no memory.
"""

from harness.traces.diff import Diff, diff_traces
from harness.traces.differences import Difference
from harness.traces.golden import compare
from harness.traces.reader import is_replaceable, read_trace
from harness.traces.stream import TraceStream, trace_of
from harness.traces.trace import TRACE_SUFFIX, Trace
from harness.traces.writer import write_trace

__all__ = [
    "TRACE_SUFFIX",
    "Diff",
    "Difference",
    "Trace",
    "TraceStream",
    "compare",
    "diff_traces",
    "is_replaceable",
    "read_trace",
    "trace_of",
    "write_trace",
]
