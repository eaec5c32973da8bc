"""Makes a layout from symbols alone: of those that match a pattern, or of the likely ones."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import count, pairwise
from typing import Any

from emu.hardware import INTERNAL_RAM
from harness.game.layouts.column import MAX_VALUE_BYTES
from harness.game.layouts.layout import Layout
from harness.game.layouts.ram import is_in_ram
from harness.game.layouts.reader import build_layout
from harness.game.symbols import Symbol, Symbols
from harness.game.symbols.table import Kind
from harness.support.errors import HarnessError
from harness.support.settings import Section
from harness.support.wording import unknown

Entries = dict[str, Any]
"""As a layout file would give them."""

FIRST_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
LOW_BYTE = re.compile(r"(.+?)(_?lo|_?Lo|_?LO|_?low|_?Low|_l|L)")
HIGH_FOR_LOW = {"lo": "hi", "low": "high", "l": "h"}
NOTABLE = re.compile(r"player|hero|lives|health|score|coins|scroll_?[xy]|camera|mode$|state$", re.I)
POSITION = re.compile(r"(pos_?|p)?x(_?pos)?(_?(lo|hi|l|h))?$", re.I)
SCRATCH = re.compile(r"temp|tmp|scratch|ptr|pointer|buf|stack|oam|^(sp|sreg|reg\w+)$", re.I)
MOST_GUESSED_VARIABLES = 64
MOST_GUESSED_SLOTS = 64
LARGEST_GUESSED_STRUCT = 16


def watch_layout(patterns: Sequence[str], symbols: Symbols) -> Layout:
    """Makes a layout of the matching RAM variables, under their own names. Arrays become tables."""
    in_ram = _in_ram(symbols)
    chosen: dict[str, Symbol] = {}
    for pattern in patterns:
        found = {
            name: symbol
            for name, symbol in in_ram.items()
            if fnmatchcase(name, pattern) or fnmatchcase(symbol.name, pattern)
        }
        if not found and pattern in symbols:  # it may be defined with `=`
            found = {_identifier(symbols[pattern]): symbols[pattern]}
        if not found:
            raise HarnessError(unknown("variable", pattern, in_ram), symbols.file)
        chosen |= found
    variables = {name: _variable(s, symbols) for name, s in chosen.items() if not _is_array(s)}
    tables: Entries = {}
    for (word, size), arrays in _array_groups(chosen, _is_array).items():
        fields = {_field_name(name, word, arrays): s.full_name for name, s in arrays.items()}
        name = word if len(arrays) > 1 else next(iter(arrays))
        tables[_unique_name(name, [*variables, *tables])] = {"slots": size, "fields": fields}
    values = {"variables": variables, "tables": tables}
    return build_layout(Section(values, symbols.file), symbols)


def guess_entries(
    symbols: Symbols,
    has_cartridge_ram: bool,
    wanted: frozenset[int] = frozenset(),
    unwanted: frozenset[int] = frozenset(),
) -> tuple[Entries, dict[str, Entries]]:
    """Picks the variables, and the tables, that most likely describe the play.

    Besides by their names, it goes by whether they hold an address that is `wanted` or `unwanted`.
    """

    def holds(symbol: Symbol, addresses: frozenset[int]) -> bool:
        return not addresses.isdisjoint(range(symbol.value, symbol.value + (symbol.size or 1)))

    in_ram = {
        name: symbol
        for name, symbol in _in_ram(symbols).items()
        if not (SCRATCH.search(name) or holds(symbol, unwanted))
        and (has_cartridge_ram or symbol.value in INTERNAL_RAM)
    }
    tables: dict[str, Entries] = {}
    taken: set[str] = set()
    steered: list[str] = []
    for (word, size), arrays in _array_groups(in_ram, lambda s: (s.size or 1) > 2).items():
        if len(arrays) > 1 + (size <= MAX_VALUE_BYTES) and size <= MOST_GUESSED_SLOTS:
            fields = {_field_name(name, word, arrays): s for name, s in arrays.items()}
            entries = {name: shortest_name(array, symbols) for name, array in fields.items()}
            table = _unique_name(word.lower(), tables)
            tables[table] = _table(_join_low_high(entries, fields), fields, symbols)
            steered += [table] * any(holds(array, wanted) for array in arrays.values())
            taken |= arrays.keys()
    # Where some tables have positions, those are the actors, and the others are bookkeeping.
    placed = {
        n: t for n, t in tables.items() if any(map(POSITION.match, t["fields"])) or n in steered
    }
    tables = placed or tables
    rest = {name: symbol for name, symbol in in_ram.items() if name not in taken}
    for name, symbol in rest.items():
        # The debug file has no members for a C struct, so its bytes stand in for them.
        is_small = _is_array(symbol) and (symbol.size or 0) <= LARGEST_GUESSED_STRUCT
        if is_small and (
            symbol.name.startswith("_") or NOTABLE.search(name) or holds(symbol, wanted)
        ):
            entries = {"byte": shortest_name(symbol, symbols)}
            tables[_unique_name(name, tables)] = _table(entries, {name: symbol}, symbols)
    numbers = {name: symbol for name, symbol in rest.items() if not _is_array(symbol)}
    notable = {name: symbol for name, symbol in numbers.items() if NOTABLE.search(name)}
    chosen = {name: symbol for name, symbol in numbers.items() if holds(symbol, wanted)} | (
        notable or numbers
    )
    single = {name: _variable(symbol, symbols) for name, symbol in chosen.items()}
    variables = list(_join_low_high(single, numbers).items())
    spare = [name for name, _ in variables if name in numbers and not holds(numbers[name], wanted)]
    dropped = set(spare[::-1][: max(len(variables) - MOST_GUESSED_VARIABLES, 0)])
    variables = [(name, entry) for name, entry in variables if name not in dropped]
    return {_unique_name(name, tables): entry for name, entry in variables}, tables


def _in_ram(symbols: Symbols) -> dict[str, Symbol]:
    """Returns the labels in RAM in address order, each under a name that a trace can hold."""
    found: dict[str, Symbol] = {}
    for symbol in sorted(symbols, key=lambda symbol: (symbol.value, symbol.full_name)):
        fits = is_in_ram(symbol.value, symbol.size or 1)
        # The linker's own names, and cheap locals, are nobody's variables.
        is_own = not re.search(r"^__|@|^\.", symbol.name)
        if symbol.kind == Kind.LABEL and fits and is_own and _is_unique(symbol, symbols):
            name = _identifier(symbol)
            if found.setdefault(name, symbol).value != symbol.value:
                found[_unique_name(name, found)] = symbol
    return _with_sizes(found)


def _with_sizes(labels: dict[str, Symbol]) -> dict[str, Symbol]:
    """Sizes a label up to the next, if that is near and nothing at its address has a size."""
    addresses = sorted({symbol.value for symbol in labels.values()})
    sized = {symbol.value for symbol in labels.values() if symbol.size}
    gaps = {
        start: end - start
        for start, end in pairwise(addresses)
        if start not in sized and end - start <= MOST_GUESSED_SLOTS and end & 0xFF
    }
    return {name: s._replace(size=gaps.get(s.value, s.size)) for name, s in labels.items()}


def _variable(symbol: Symbol, symbols: Symbols) -> str | Entries:
    name = shortest_name(symbol, symbols)
    return (
        name
        if (symbols[name].size or 1) == (symbol.size or 1)
        else {"symbol": name, "size": symbol.size or 1}
    )


def _table(fields: Entries, arrays: dict[str, Symbol], symbols: Symbols) -> Entries:
    """Makes a table's entry. To follow a rebuild, it states slots only if the symbols do not."""
    array = next(iter(arrays.values()))
    return {"fields": fields} | ({} if symbols[array.full_name].size else {"slots": array.size})


def _is_unique(symbol: Symbol, symbols: Symbols, name: str | None = None) -> bool:
    try:
        return symbols[name or symbol.full_name].value == symbol.value
    except HarnessError:
        return False


def shortest_name(symbol: Symbol, symbols: Symbols) -> str:
    names = (symbol.name.removeprefix("_"), symbol.name)
    return next((name for name in names if _is_unique(symbol, symbols, name)), symbol.full_name)


def _identifier(symbol: Symbol) -> str:
    word = re.sub(r"\W+", "_", symbol.name).removeprefix("_")
    return word if word[:1].isalpha() else f"_{word}"


def _is_array(symbol: Symbol) -> bool:
    return (symbol.size or 1) > MAX_VALUE_BYTES


def _array_groups(
    named: dict[str, Symbol], wanted: Callable[[Symbol], bool]
) -> dict[tuple[str, int], dict[str, Symbol]]:
    """Groups arrays of one length whose names begin alike, such as `ObjectPXH` and `ObjectVXL`."""
    groups: dict[tuple[str, int], dict[str, Symbol]] = defaultdict(dict)
    for name, symbol in named.items():
        if wanted(symbol):
            word = FIRST_WORD.match(name)
            groups[word[0] if word else name, symbol.size or 1][name] = symbol
    return groups


def _field_name(name: str, word: str, group: dict[str, Symbol]) -> str:
    """Removes the group's prefix from a name, unless that leaves no name or a duplicate."""
    short = {each: each.removeprefix(word).lstrip("_") for each in group}
    usable = len(set(short.values())) == len(short) and all(s[:1].isalpha() for s in short.values())
    return short[name] if usable and len(group) > 1 else name


def _join_low_high(entries: Entries, named: dict[str, Symbol]) -> Entries:
    """Joins `x_lo` and `x_hi` into one value, `x`."""
    named = {name: named[name] for name in entries}
    by_lower_case = {name.lower(): name for name in named}
    order = {name: position for position, name in enumerate(named)}
    for name, symbol in named.items():
        if low := LOW_BYTE.fullmatch(name):
            stem, ending = low[1], low[2].lower().lstrip("_")
            high = by_lower_case.get(name.lower().removesuffix(ending) + HIGH_FOR_LOW[ending])
            if high is None or not {name, high} <= entries.keys() or stem in entries:
                continue
            are_plain = isinstance(entries[name], str) and isinstance(entries[high], str)
            is_pair = named[high].size == symbol.size and named[high].value != symbol.value
            if are_plain and is_pair and symbol.size not in (2, 3):
                entries[stem] = {"symbol": [entries.pop(name), entries.pop(high)]}
                order[stem] = order[name]
    return dict(sorted(entries.items(), key=lambda entry: order[entry[0]]))


def _unique_name(name: str, taken: Iterable[str]) -> str:
    used = set(taken)
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in used)
