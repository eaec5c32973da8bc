"""Picks a colour for each team."""

import zlib

from harness.game.layouts import Column, Enum, Layout
from harness.overlays.canvas import Colour
from harness.traces.trace import GLOBAL, SlotId, Snapshot

COLOURS: tuple[Colour, ...] = (
    (70, 255, 110),
    (255, 225, 40),
    (255, 80, 60),
    (60, 230, 255),
    (255, 160, 40),
    (190, 150, 255),
    (255, 170, 200),
    (170, 255, 220),
)


def colour_of(owner: SlotId, values: Snapshot, layout: Layout) -> Colour:
    """Goes by its team; or if it has none, by its table."""
    rule = layout.boxes.get(owner.table)
    if rule is None or rule.team is None:
        names = list(dict.fromkeys([*layout.boxes, *layout.tables]))
        return COLOURS[names.index(owner.table) % len(COLOURS)]
    if rule.team in values.get(owner, {}):
        return team_colour(layout.tables[owner.table].fields[rule.team], values[owner][rule.team])
    return team_colour(layout.variables[rule.team], values[GLOBAL][rule.team])


def team_colour(column: Column, team: str) -> Colour:
    """Deals out the colours in the order of the teams' names in the layout."""
    match column.format:
        case Enum(members=names) if team in names:
            index = list(names).index(team)
        case _:
            index = int(team) if team.isdecimal() else zlib.crc32(team.encode())
    return COLOURS[index % len(COLOURS)]
