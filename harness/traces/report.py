"""Gives a Diff in words for a person, and as data for a program."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from harness.support.wording import count
from harness.traces.diff import Diff

MAX_LISTED = 5


def describe(diff: Diff, why: Sequence[str] = ()) -> list[str]:
    """Gives a first line that stands alone, and others that are indented under it."""
    if diff.same:
        pinned = f" (pinned: {', '.join(diff.pins)})" if diff.pins else ""
        notes = diff.shifts.describe() + [note for note in diff.notes if note.startswith("sound")]
        same = f"the same in all {count(diff.frames_compared, diff.unit)}{pinned}"
        return [same, *(f"  note: {note}" for note in notes)]
    first, *others = diff.differences
    lines = [str(first), *(f"  {line}" for line in why)]
    if diff.lead_up:
        lines.append("  buttons that led there:")
    lines += [f"    {held.span:<18} {held.buttons}" for held in diff.lead_up]
    # The last two are kept because a changed length or changed buttons come last.
    hidden = len(others) - MAX_LISTED
    listed = [str(difference) for difference in others]
    if hidden > 1:
        listed[MAX_LISTED - 2 : -2] = [f"({hidden:,} more)"]
    lines += [f"  also {line}" for line in listed]
    if diff.counts:
        lines.append(f"  {_totals(diff)}")
    return lines + describe_review(diff) + [f"  note: {note}" for note in notes_of(diff)]


def describe_review(diff: Diff) -> list[str]:
    lines = diff.review.describe() if diff.review else []
    return ["  before and after:", *(f"    {line}" for line in lines)] if lines else []


def notes_of(diff: Diff) -> list[str]:
    pinned = [f"pinned: {', '.join(diff.pins)}"] if diff.pins else []
    return diff.notes + diff.shifts.describe() + pinned


def as_json(diff: Diff) -> dict[str, Any]:
    return {
        "same": diff.same,
        "differences": [
            {"message": str(difference), **asdict(difference)} for difference in diff.differences
        ],
        "lead_up": [asdict(held) for held in diff.lead_up],
        "frames_compared": diff.frames_compared,
        "frames_different": diff.frames_different,
        "counts": dict(diff.counts),
        "notes": diff.notes,
        "unit": diff.unit,
        "pinned": list(diff.pins),
        "shifts": {
            "count": diff.shifts.number,
            "frames_later": diff.shifts.total,
            "largest": [
                {"update": each.update, "frame": each.frame, "frames_later": each.by}
                for each in sorted(diff.shifts.largest)
            ],
        },
        "review": diff.review
        and {
            key: [each._asdict() for each in getattr(diff.review, key)]
            for key in ("endings", "events", "drifts")
        },
    }


def _totals(diff: Diff) -> str:
    fields = [f"{name} ({times:,})" for name, times in diff.counts.most_common(MAX_LISTED)]
    if len(diff.counts) > MAX_LISTED:
        fields.append(count(len(diff.counts) - MAX_LISTED, "other field"))
    return (
        f"in all, {count(diff.counts.total(), 'difference')} in {diff.frames_different:,} of "
        f"{count(diff.frames_compared, diff.unit)}: {', '.join(fields)}"
    )
