"""Calls the ROM's routines one at a time, on levels and actors of the caller's choosing."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.lab import ROM
from harness.lab.inspector import Inspector, ObservedPass, open_lab
from harness.lab.rules import SLOTS, Actor, Crowd, Level, Motion, Move, Moved

# What an empty slot is left holding. It would meet everything, if it were wrongly let in.
_DECOY = Actor(x=0, y=0, w=0xFF, h=0xFF, team=0xFF, mask=0xFF)

# Spawned actors stand on a grid, far enough apart not to touch, with the first in the middle.
_GRID_COLUMNS, _GRID_ROWS, _GRID_SPACING = 7, 5, 32


class Cost(NamedTuple):
    cycles: float
    probes: float


class RoutineRunner:
    """Starts the lab ROM and holds it between two updates, so that its routines can be called."""

    def __init__(self, rom: Path = ROM) -> None:
        self.game = open_lab(rom)
        self.inspector = Inspector(self.game)
        self.actors = self.game.table("actors")
        self.game.run_until("update::done")
        self._shape_codes = self.game.symbols.enum("Shape")
        self._probe = self.game.symbols.value("probe")

    def load_level(self, level: Level) -> None:
        if level != self.inspector.level():
            self.game.write("level_map", bytes(self._shape_codes[tile] for tile in level.tiles))
            self.game.call("survey_level")

    def move(self, mover: str, move: Move, slot: int = 0) -> tuple[Moved, int]:
        """Runs a mover, and returns what it did and its cycles."""
        self.load_level(move.level)
        self.actors.write(slot, w=move.w, h=move.h, **move.start._asdict())
        with self.game.console.record_visits([self._probe]) as probes:
            cycles = self.game.call(mover, x=slot).cycles
        end = Motion(*(self.actors.column(field)[slot] for field in Motion._fields))
        return Moved(end, len(probes)), cycles

    def mean_costs(self, movers: Sequence[str], moves: Counter[Move]) -> dict[str, Cost]:
        """Times every mover on the same moves. It reads no results, so is quicker than `move`."""
        console, fields = self.game.console, self.game.layout.tables["actors"].fields
        changing = [plane for field in Motion._fields for plane in fields[field].planes]
        span = slice(min(changing), max(changing) + 1)
        addresses = {mover: self.game.symbols.value(mover) for mover in movers}
        memory, cycles, probes = console.memory, Counter[str](), Counter[str]()
        for move, times in moves.items():
            self.load_level(move.level)
            self.actors.write(0, w=move.w, h=move.h, **move.start._asdict())
            start = memory[span]
            for mover, address in addresses.items():
                for plane in changing:
                    memory[plane] = start[plane - span.start]
                with console.record_visits([self._probe]) as visits:
                    cycles[mover] += times * console.call(address, x=0).cycles
                probes[mover] += times * len(visits)
        total = moves.total()
        return {mover: Cost(cycles[mover] / total, probes[mover] / total) for mover in movers}

    def place(self, crowd: Crowd) -> None:
        """Replaces the actors with dummies, whose handlers do nothing."""
        self.actors.write_column("kind", ["dummy" if s in crowd else "none" for s in range(SLOTS)])
        for field in Actor._fields:
            values = [getattr(crowd.get(slot, _DECOY), field) for slot in range(SLOTS)]
            self.actors.write_column(field, values)
        self.game.call("regroup")

    def spawn(self, kinds: Sequence[str], bump: bool) -> None:
        """Replaces the actors with the game's own, as its `spawn` makes them. None touch."""
        self.place({})
        self.game["enemies_bump"] = int(bump)
        codes = self.game.symbols.enum("Kind")
        cells = _GRID_COLUMNS * _GRID_ROWS
        for slot, kind in enumerate(kinds):
            # The stride has no factor in common with `cells`, so no cell comes up twice.
            row, column = divmod((cells // 2 + 8 * slot) % cells, _GRID_COLUMNS)
            self.actors.write(slot, x=column * _GRID_SPACING, y=row * _GRID_SPACING)
            self.game.call("spawn", a=codes[kind], x=slot)
        self.game.call("regroup")

    def run_pass(self, routine: str) -> tuple[ObservedPass, int]:
        """Runs a pair routine on the current actors, and returns what it did and its cycles."""
        crowd = self.inspector.crowd()
        with self.game.console.record_visits(self.inspector.addresses) as visits:
            cycles = self.game.call(routine).cycles
        return self.inspector.observed_pass(visits, crowd), cycles
