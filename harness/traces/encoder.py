"""Turns samples of RAM into a trace's text.

A frame can take less time to emulate than Python needs to look at each of its values. So a
sample is only a copy of bytes, and numpy finds the bytes that changed in a batch of them. What
those bytes mean is left to the layout's constructs, which parse each value that is new.

In these arrays a row is one byte, cell or owner, and a column is one sample.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.game.layouts import Column, Layout
from harness.movies import Input
from harness.movies.buttons import show_input
from harness.run import Frame, Sampler
from harness.traces.cells import cells_of
from harness.traces.trace import GLOBAL, Values

VARIABLES_PER_LINE = 8
VALUE_BITS = 32
REMEMBERED_VALUES = 1 << 14

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]
Texts = NDArray[np.object_]


class Entry(NamedTuple):
    """Is one frame or update, on its way to becoming text."""

    lines: str
    """Those that go before its values. Each brings its line end in front of it."""
    sample: bytes | None
    media: Values | None = None


def entry_of(frame: Frame, media: Values | None = None) -> Entry:
    ending = _ending(frame.input, frame.sample is None)
    return Entry(f"\nframe {frame.number}{ending}", frame.sample, media)


class Encoder:
    """Takes one run's frames, in order."""

    def __init__(self, layout: Layout | None) -> None:
        cells = cells_of(layout)
        self._columns = list(dict.fromkeys(cell.column for cell in cells))
        self._previous: bytes | None = None
        self._media: Values = {}
        self._texts: dict[int, str] = {}  # by key: a column's number, and the bytes of a value

        # By cell. One with fewer bytes than the widest repeats its last, which its mask drops.
        addresses = np.concatenate([np.array(span) for span in Sampler.of(layout).spans])
        widest = max(len(column.planes) for column in self._columns)
        planes = [(*cell.column.planes, *cell.column.planes[-1:] * widest) for cell in cells]
        places = np.array([each[:widest] for each in planes]).T
        places += [cell.slot * cell.column.stride for cell in cells]
        self._offsets = np.searchsorted(addresses, places)
        self._masks = np.array([cell.column.mask for cell in cells])
        self._byte_masks = (self._masks >> 8 * np.arange(widest)[:, None]).astype(np.uint8)
        keys = {column: index << VALUE_BITS for index, column in enumerate(self._columns)}
        self._keys = np.array([keys[cell.column] for cell in cells])
        owners = {owner: index for index, owner in enumerate(dict.fromkeys(c.owner for c in cells))}
        self._owners = np.array([owners[cell.owner] for cell in cells])
        self._is_variable = np.array([cell.owner == GLOBAL for cell in cells])
        indents = [f"\n  {cell.owner} " if cell.owner.table else "\n  " for cell in cells]
        self._labels = _texts([f" {cell.name}=" for cell in cells])
        self._first_labels = _texts(indents) + _texts([f"{cell.name}=" for cell in cells])
        self._empty_lines = _texts(indents) + "empty"

        # By owner: the cell that says whether it is in use, and what that holds when it is not.
        self._live_cells = np.searchsorted(self._owners, range(len(owners)))
        self._owners_by_empty: dict[tuple[int, ...], list[int]] = {}
        empty_bytes = cache(_bytes_of)
        for index, cell in enumerate(cells):
            if cell.empty:
                self._live_cells[owners[cell.owner]] = index
                stored = empty_bytes(cell.column, cell.empty)
                self._owners_by_empty.setdefault(stored, []).append(owners[cell.owner])

    def encode(self, frames: Sequence[Entry]) -> str:
        """Gives each frame's line, and under it the values that changed since the sample before."""
        lines = _texts(
            [f.lines + self._media_line(f.media) if f.media else f.lines for f in frames]
        )
        sampled = [index for index, frame in enumerate(frames) if frame.sample is not None]
        if sampled:
            samples, pairs = self._changes([frame.sample for frame in frames if frame.sample])
            firsts = np.searchsorted(np.array(sampled)[samples], range(len(frames)))
            lines = np.insert(pairs.ravel(), 2 * firsts, lines)
        # Each piece that starts a line has brought its line end in front of it.
        return "".join(lines.tolist())[1:] + "\n"

    def _media_line(self, media: Values) -> str:
        pairs = [f"{name}={text}" for name, text in media.items() if self._media.get(name) != text]
        self._media = media
        return f"\n  {' '.join(pairs)}" if pairs else ""

    def _changes(self, samples: list[bytes]) -> tuple[Numbers, Texts]:
        """Gives, for each value to be written, which sample it is of, its label and its text."""
        joined = b"".join([self._previous or samples[0], *samples])
        ram = np.frombuffer(joined, np.uint8).reshape(len(samples) + 1, -1).T.copy()
        live = self._live(ram)
        self._previous = samples[-1]

        flipped = (ram[:, 1:] ^ ram[:, :-1])[self._offsets] & self._byte_masks[:, :, None]
        changed = np.bitwise_or.reduce(flipped) != 0
        was_live, is_live = live[self._owners, :-1], live[self._owners, 1:]
        # Leftovers in an empty slot are not traced, so a new occupant is given in full.
        written = is_live & (changed | ~was_live)
        written[self._live_cells] |= live[:, :-1] & ~live[:, 1:]  # to carry the `empty` line
        when, cells = np.divmod(np.flatnonzero(written.T), len(written))

        labels = np.where(
            self._starts_line(when, cells), self._first_labels[cells], self._labels[cells]
        )
        pairs = np.stack([labels, self._shown(ram, cells, when + 1)], axis=1)
        emptied = ~is_live[cells, when]
        pairs[emptied, 0], pairs[emptied, 1] = self._empty_lines[cells[emptied]], ""
        return when, pairs

    def _live(self, ram: Bytes) -> Flags:
        """Says whether each owner is in use. Before the first sample of all, none is."""
        values = self._joined(ram, self._live_cells[:, None], np.arange(ram.shape[1]))
        live = np.ones(values.shape, np.bool_)
        for empty, owners in self._owners_by_empty.items():
            live[owners] = np.isin(values[owners], empty, invert=True)
        live[:, 0] &= self._previous is not None
        return live

    def _starts_line(self, when: Numbers, cells: Numbers) -> Flags:
        """Says which values begin a line: a slot's share one, and variables wrap."""
        starts: Flags = np.diff(when * len(self._owners) + self._owners[cells], prepend=-1) != 0
        index = np.arange(len(cells))
        place = index - np.maximum.accumulate(index * starts)
        wraps: Flags = self._is_variable[cells] & (place % VARIABLES_PER_LINE == 0)
        return starts | wraps

    def _joined(self, ram: Bytes, cells: Numbers, samples: Numbers) -> Numbers:
        """Joins each cell's bytes into one number, which tells equal values from unequal ones."""
        planes = (ram[offsets[cells], samples].astype(np.int64) for offsets in self._offsets)
        values: Numbers = self._masks[cells] & sum(plane << 8 * n for n, plane in enumerate(planes))
        return values

    def _shown(self, ram: Bytes, cells: Numbers, samples: Numbers) -> Texts:
        """Words the values. Games repeat themselves, so each is parsed only the first time."""
        keys = self._keys[cells] | self._joined(ram, cells, samples)
        distinct, which = np.unique(keys, return_inverse=True)
        if len(self._texts) > REMEMBERED_VALUES:
            self._texts.clear()
        wanted, texts = distinct.tolist(), self._texts
        new = (key for key in wanted if key not in texts)
        for index, group in groupby(new, lambda key: key >> VALUE_BITS):
            column, unseen = self._columns[index], list(group)
            planes = np.array(unseen, "<u8").view(np.uint8).reshape(-1, 8).T[: len(column.planes)]
            values = column.decode(planes.tobytes())
            texts.update(zip(unseen, map(column.format.show, values), strict=True))
        return _texts([texts[key] for key in wanted])[which]


def _bytes_of(column: Column, values: frozenset[int]) -> tuple[int, ...]:
    return tuple(int.from_bytes(column.encode(value), "little") for value in values)


@lru_cache(maxsize=1024)
def _ending(row: Input, lag: bool) -> str:
    return "".join(f" {words}" for words in (show_input(row), "lag" * lag) if words)


def _texts(texts: list[str]) -> Texts:
    return np.array(texts, dtype=object)
