"""Builds a Layout from a TOML file and a build's symbols. See docs/layouts.md."""

import re
from pathlib import Path

from harness.errors import unknown
from harness.layouts.column import MAX_VALUE_BYTES, Column, check_in_ram, variable_planes
from harness.layouts.layout import Layout, Table
from harness.layouts.values import Enum, Flags, Meaning, Number
from harness.settings import Section, read_settings
from harness.symbols import Symbol, Symbols

FORMAT = 1
MEANINGS = ("fraction_bits", "enum", "flags")
FIRST_CODE_ADDRESS = 0x6000


def load_layout(path: Path | str, symbols: Symbols) -> Layout:
    top = read_settings(Path(path), FORMAT)
    top.allow("format", "sample_at", "variables", "tables")
    tables = top.section("tables")
    layout = Layout(
        variables={
            name: _variable(name, entry, symbols)
            for name, entry in _entries(top.section("variables")).items()
        },
        tables={name: _table(name, tables.section(name), symbols) for name in _names(tables)},
        sample_at=_sample_label(top, symbols),
        file=top.file,
    )
    if not layout.variables and not layout.tables:
        raise top.error("names no variable and no table")
    if both := layout.variables.keys() & layout.tables.keys():
        raise tables.error("a variable has this name too", min(both))
    return layout


def _names(section: Section) -> list[str]:
    """The section's keys, which become words of a trace."""
    for name in section.values:
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise section.error(f"{name!r} must be letters, digits and _, with no digit first")
    return list(section.values)


def _entries(section: Section) -> dict[str, Section]:
    """Variables or fields, with `x = "actor_x"` spelt out as `x = { symbol = "actor_x" }`."""
    entries = {}
    for name in _names(section):
        value = section.values[name]
        values = value if isinstance(value, dict) else {"symbol": value}
        entries[name] = Section(values, section.file, section.place_of(name))
    return entries


def _sample_label(top: Section, symbols: Symbols) -> Symbol | None:
    name = top.get("sample_at", str)
    if name is None:
        return None
    with top.blame("sample_at"):
        label = symbols[name]
    if not FIRST_CODE_ADDRESS <= label.value <= 0xFFFF:
        raise top.error(f"{name} (${label.value:04X}) is not a label in the cartridge", "sample_at")
    return label


def _variable(name: str, entry: Section, symbols: Symbols) -> Column:
    entry.allow("symbol", "size", "signed", *MEANINGS)
    parts = _parts(entry, symbols)
    size = entry.get("size", int)
    if size is not None and (size < 1 or len(parts) > 1):
        raise entry.error("must be 1 or more, and goes with a single symbol", "size")
    with entry.blame():
        planes = [address for part in parts for address in variable_planes(part, size)]
    return _column(name, entry, planes, 1, symbols)


def _table(name: str, section: Section, symbols: Symbols) -> Table:
    section.allow("slots", "live", "empty", "label", "fields")
    entries = _entries(section.section("fields"))
    if not entries:
        raise section.error("has no fields")
    for entry in entries.values():
        entry.allow("symbol", "signed", *MEANINGS)
    arrays = {field: _parts(entry, symbols) for field, entry in entries.items()}
    slots = _slots(section, [array for parts in arrays.values() for array in parts], symbols)
    fields = {}
    for field, entry in entries.items():
        with entry.blame():
            for array in arrays[field]:
                check_in_ram(array, slots)
        planes = [array.value for array in arrays[field]]
        fields[field] = _column(f"{name}.{field}", entry, planes, slots, symbols)
    live = _field_name(section, "live", fields)
    empty = _empty(section, fields[live] if live else None)
    return Table(name, slots, fields, live, empty, _field_name(section, "label", fields))


def _parts(entry: Section, symbols: Symbols) -> list[Symbol]:
    with entry.blame():
        return [symbols[name] for name in entry.names("symbol")]


def _slots(section: Section, arrays: list[Symbol], symbols: Symbols) -> int:
    """As stated, by a number or a constant; or else the size that all the arrays share."""
    if "slots" in section.values:
        stated = section.values["slots"]
        with section.blame("slots"):
            slots = symbols.value(stated) if type(stated) is str else section.require("slots", int)
        if slots < 1:
            raise section.error("must be 1 or more", "slots")
        return slots
    sizes = {array.size: array.name for array in arrays if array.size}
    if not sizes:
        raise section.error("the debug file gives no size for these arrays; add `slots`")
    if len(sizes) > 1:
        listed = ", ".join(f"{name} has {size}" for size, name in sizes.items())
        raise section.error(f"the arrays differ in size ({listed}); add `slots` if that is meant")
    return next(iter(sizes))


def _field_name(section: Section, key: str, fields: dict[str, Column]) -> str | None:
    name = section.get(key, str)
    if name is not None and name not in fields:
        raise section.error(unknown("field", name, fields), key)
    return name


def _empty(section: Section, live: Column | None) -> int:
    if "empty" not in section.values:
        return 0
    if live is None:
        raise section.error("needs `live` to name the field that holds it", "empty")
    stated = section.values["empty"]
    with section.blame("empty"):
        return live.checked(stated if type(stated) is str else section.require("empty", int))


def _column(name: str, entry: Section, planes: list[int], slots: int, symbols: Symbols) -> Column:
    if len(planes) > MAX_VALUE_BYTES:
        raise entry.error(f"has {len(planes)} bytes; a value has at most {MAX_VALUE_BYTES}")
    if len(set(planes)) < len(planes):
        raise entry.error("names the same byte twice")
    signed = entry.get("signed", bool) or False
    if signed and "flags" in entry.values:
        raise entry.error("flags cannot be signed")
    return Column(name, planes, slots, signed, _meaning(entry, 8 * len(planes), symbols))


def _meaning(entry: Section, bits: int, symbols: Symbols) -> Meaning:
    if len(given := [key for key in MEANINGS if key in entry.values]) > 1:
        raise entry.error(f"{given[0]} and {given[1]} do not go together")
    if "enum" in entry.values:
        return Enum(_members(entry, "enum", symbols))
    if "flags" in entry.values:
        return Flags(_members(entry, "flags", symbols))
    fraction_bits = entry.get("fraction_bits", int) or 0
    if not 0 <= fraction_bits <= bits:
        raise entry.error(f"must be from 0 to {bits}", "fraction_bits")
    return Number(fraction_bits)


def _members(entry: Section, key: str, symbols: Symbols) -> dict[str, int]:
    """From the name of a `.enum`, or from a list of constants."""
    names = entry.names(key)
    with entry.blame(key):
        if isinstance(entry.values[key], str):
            return symbols.enum(names[0])
        return {name: symbols.value(name) for name in names}
