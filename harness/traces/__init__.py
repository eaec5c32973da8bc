"""What a game's state was in each frame of a movie. See docs/traces.md.

A trace is a stream, whether it comes from a replay or from a file, so its length costs no memory.
"""

from harness.support.errors import CrashError
from harness.traces.diff import Diff, Difference, diff_traces
from harness.traces.golden import diff_with_golden
from harness.traces.reader import is_replaceable, read_trace
from harness.traces.stream import Replay
from harness.traces.trace import TRACE_SUFFIX, Trace
from harness.traces.writer import write_trace

__all__ = [
    "TRACE_SUFFIX",
    "CrashError",
    "Diff",
    "Difference",
    "Replay",
    "Trace",
    "diff_traces",
    "diff_with_golden",
    "is_replaceable",
    "read_trace",
    "write_trace",
]
