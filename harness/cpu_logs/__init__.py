"""Writes and compares instruction logs, ours and other emulators'. See docs/cpu-logs.md."""

from harness.cpu_logs.diff import diff_logs
from harness.cpu_logs.reader import is_cpu_log

__all__ = ["diff_logs", "is_cpu_log"]
