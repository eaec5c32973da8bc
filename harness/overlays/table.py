"""Lists the layout's variables and tables, as they stand."""

from collections.abc import Callable
from typing import NamedTuple

from harness.game.layouts import Column, Enum, FixedPoint, Flags, Layout, Table
from harness.overlays.canvas import BRIGHT, DIM, WRONG, Colour, text_width
from harness.overlays.frame import OverlayFrame
from harness.overlays.overlay import Overlay
from harness.overlays.panel import Panel
from harness.overlays.teams import colour_of, team_colour
from harness.traces.trace import GLOBAL

NARROWEST, WIDEST = 300, 760
COLUMN_GAP = 9
SLOT_WIDTH = 22


class _Field(NamedTuple):
    name: str
    end: int
    """Of its column, in pixels from the panel's left."""
    brief: Callable[[str], str]


class Tables(Overlay):
    name, summary, key = "table", "actors and variables", "F3"

    def __init__(self, layout: Layout | None) -> None:
        self._layout = layout or Layout()
        if layout is None:
            self.missing_requirement = "a layout"
        self._fields = {name: _fit(table) for name, table in self._layout.tables.items()}
        ends = [field.end for fields in self._fields.values() for field in fields]
        self.panel_width = max([NARROWEST, *ends])

    def write(self, panel: Panel, frame: OverlayFrame) -> None:
        wrong = {(each.table, each.slot, each.field) for each in frame.differences}

        def ink(table: str | None, slot: int | None, field: str) -> Colour:
            return (
                WRONG if (table, slot, field) in wrong or (table, slot, None) in wrong else BRIGHT
            )

        # Tables with boxes are the actors, so they have first claim on the room.
        for name in sorted(self._fields, key=lambda name: name not in self._layout.boxes):
            table, fields = self._layout.tables[name], self._fields[name]
            owners = [owner for owner in frame.values if owner.table == name]
            notes = [f"{len(owners)} of {table.slots}"]
            if len(fields) < len(table.fields):
                notes.append(f"no room for {len(table.fields) - len(fields)} more fields")
            panel.heading(name, *((note, DIM) for note in notes), *self._legend(table))
            panel.row((field.end, (field.name, DIM)) for field in fields)
            shown = owners if len(owners) <= panel.lines_left else owners[: panel.lines_left - 1]
            for owner in shown:
                values = frame.values[owner]
                slot = str(owner.slot), colour_of(owner, frame.values, self._layout)
                cells = [
                    (end, (brief(values[field]), ink(*owner, field)))
                    for field, end, brief in fields
                ]
                panel.row([(SLOT_WIDTH, slot), *cells])
            if len(shown) < len(owners):
                panel.line((f"and {len(owners) - len(shown)} more", DIM))
        if variables := frame.values[GLOBAL].items():
            pairs = ((f"{name}={value}", ink(None, None, name)) for name, value in variables)
            panel.heading("variables", *pairs)

    def _legend(self, table: Table) -> list[tuple[str, Colour]]:
        """Gives the teams' names in their colours; and for flags, the bit that the table shows."""
        rule = self._layout.boxes.get(table.name)
        column = table.fields.get(rule.team or "") if rule else None
        if column is None or not isinstance(column.format, Enum):
            return []
        if not isinstance(column.format, Flags):
            return [(name, team_colour(column, name)) for name in column.format.members][:8]
        brief, names = _abbreviation(column)[0], list(column.format.members)[:8]
        return [(f"{brief(name)} {name}", team_colour(column, name)) for name in names]


def _fit(table: Table) -> list[_Field]:
    """Gives as many fields as there is room for, each wide enough for any value."""
    fields, end = [], SLOT_WIDTH
    for name, column in table.fields.items():
        brief, widest = _abbreviation(column)
        end += COLUMN_GAP + max(map(text_width, [name, *widest]))
        if end > WIDEST:
            break
        fields.append(_Field(name, end, brief))
    return fields


def _abbreviation(column: Column) -> tuple[Callable[[str], str], list[str]]:
    """Gives a way to shorten a trace's text for a value, and the longest results."""
    bits = column.mask.bit_count()
    sign = "-" if column.signed else ""
    match column.format:
        case Flags(members=masks):
            digits = max(masks.values(), default=1).bit_length()
            return lambda text: f"{column.format.from_text(text):0{digits}b}", ["0" * digits]
        case Enum(members=members):
            return str, [*members, f"{sign}{1 << bits}"]
        case FixedPoint(fraction_bits=fraction):
            return lambda text: f"{float(text):.2f}", [f"{sign}{1 << bits - fraction}.00"]
    return str, [f"{sign}{1 << bits}"]
