"""Watches the lab ROM being played, and records every move and pass that the game made."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from emu import Visit
from harness.game.game import Game
from harness.lab.inspector import Inspector, ObservedPass
from harness.lab.rules import Crowd, Level, Motion, Move, Moved


@dataclass
class Update:
    """Records one update of the game's world. The dictionaries are keyed by slot."""

    frame: int
    mover: str
    pair_routine: str
    bump: bool
    kinds: dict[int, str]
    level: Level
    starts: dict[int, Motion]
    """Before the moves."""
    ends: dict[int, Motion] = field(default_factory=dict)
    """After the moves, and before the pass."""
    crowd: Crowd = field(default_factory=dict)
    """What the pass was given."""
    probes: dict[int, int] = field(default_factory=dict)
    """For each actor that was given to a mover."""
    seen: ObservedPass = field(default_factory=lambda: ObservedPass([], [], [], [], []))
    health: int = 0
    """After the pass, as is `keys`."""
    keys: int = 0

    def move(self, slot: int) -> Move:
        return Move(self.level, self.crowd[slot].w, self.crowd[slot].h, self.starts[slot])

    def moved(self, slot: int) -> Moved:
        return Moved(self.ends[slot], self.probes[slot])


@contextmanager
def watching(game: Game) -> Iterator[list[Update]]:
    """Fills a list, on exit, with each update that ran to its end. Enter it between updates."""
    console, inspector = game.console, Inspector(game)
    moving, meeting, done = (
        game.symbols.value(f"update::{label}") for label in ("moving", "meeting", "done")
    )
    updates: list[Update] = []
    finished: list[Update] = []

    def before_moves() -> None:
        mover = inspector.movers[game["mover"]]
        routine = inspector.pair_routines[game["pair_routine"]]
        world = inspector.kinds(), inspector.level(), inspector.motions()
        updates.append(Update(console.frame, mover, routine, bool(game["enemies_bump"]), *world))

    def before_pass() -> None:
        updates[-1].ends, updates[-1].crowd = inspector.motions(), inspector.crowd()

    def after_pass() -> None:
        updates[-1].health, updates[-1].keys = game["health"], game["keys"]

    with (
        console.hook(moving, before_moves),
        console.hook(meeting, before_pass),
        console.hook(done, after_pass),
        console.record_visits([moving, meeting, done, *inspector.addresses]) as visits,
    ):
        yield finished

    moves, passes = _between(visits, moving, meeting), _between(visits, meeting, done)
    for update, in_moves, in_pass in zip(updates, moves, passes, strict=False):
        update.probes = inspector.probes(in_moves)
        update.seen = inspector.observed_pass(in_pass, update.crowd)
        finished.append(update)


def _between(visits: list[Visit], first: int, last: int) -> Iterator[list[Visit]]:
    """Yields each run of visits from one address to the other."""
    start = 0
    for index, visit in enumerate(visits):
        if visit.pc == first:
            start = index
        elif visit.pc == last:
            yield visits[start:index]
