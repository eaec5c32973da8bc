"""Runs a game to learn what its first suite should say."""

import re
from dataclasses import dataclass
from itertools import accumulate

from emu.hardware import INTERNAL_RAM
from harness.analysis.clocks import find_clocks, pin_name
from harness.game.build import Build
from harness.game.layouts.guess import shortest_name
from harness.movies import FCEUX_START_OFFSET
from harness.run import Recording, Run, Start
from harness.starter.loops import find_loops
from harness.starter.way_in import WayIn, find_way_in, rows_of

START = Start(offset=FCEUX_START_OFFSET)
RANDOM_NAME = re.compile(r"rand|rng|seed|lfsr", re.IGNORECASE)
CLOCK_NAME = re.compile(r"frame|nmi|clock|tick|vbl|retrace", re.IGNORECASE)
COUNTED_FRAMES = 20


@dataclass
class Evidence:
    way_in: WayIn
    loops: list[str]
    pins: list[str]
    from_clock: frozenset[int]
    """The addresses that change even while the game lags, which no layout should watch."""
    can_be_tolerant: bool


def gather_evidence(build: Build) -> Evidence:
    """Raises if the game crashes on its first movie."""
    way_in = find_way_in(build, START)
    run, strobes = Run(build, Recording(START, rows_of(way_in.holds + way_in.walk))), []
    with run.console.on_strobe(lambda: strobes.append(run.frame)):
        run.play()
    *screens, first = list(accumulate(frames for _, frames in way_in.holds))[::2]
    loops = find_loops(run, first, screens)
    # Where all the game runs in its NMI, everything seems to come from the clock.
    is_in_nmi = any(loop.is_in_interrupt for loop in loops)

    run.seek(first, lead_in=0)
    clocks, before = find_clocks(run.console), run.console.memory[: INTERNAL_RAM.stop]
    run.play(first + COUNTED_FRAMES)
    moved = {at: (run.console.memory[at] - before[at]) % 0x100 for at in clocks.counters}
    names = {at: pin_name(build, at) for at in clocks.restless}
    # A flag that the NMI counts up and the game clears is no counter.
    counters = [at for at, by in moved.items() if COUNTED_FRAMES in (by, 0x100 - by)]
    pins = [names[at] for at in counters if not is_in_nmi or CLOCK_NAME.search(names[at])]
    pins += [name for name in names.values() if RANDOM_NAME.search(name) and not is_in_nmi]
    return Evidence(
        way_in,
        loops=[shortest_name(loop.label, build.symbols) for loop in loops],
        pins=list(dict.fromkeys(pins)) if loops or strobes else [],
        from_clock=frozenset() if is_in_nmi else frozenset(clocks.changing),
        can_be_tolerant=bool(loops or strobes),
    )
