"""Looks symbols up by name, whichever kind of file they came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.errors import HarnessError, unknown

MAX_CANDIDATES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    """With its scopes, as in `move::loop`."""
    value: int
    size: int | None = None
    """In bytes, where the assembler knew it."""
    module: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.module}::{self.name}"


class Symbols:
    """A name may leave out the module and any scopes, as long as only one symbol fits.

    `loop`, `move::loop` and `actors::move::loop` can all mean the same label.
    """

    def __init__(
        self, file: Path, symbols: Iterable[Symbol], enums: Iterable[tuple[Symbol, dict[str, int]]]
    ) -> None:
        self.file = file
        self._enums = list(enums)
        self._by_last_part: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in symbols:
            self._by_last_part[_last_part(symbol.name)].append(symbol)

    def __iter__(self) -> Iterator[Symbol]:
        for symbols in self._by_last_part.values():
            yield from symbols

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def __getitem__(self, name: str) -> Symbol:
        matches = self._matches(name)
        if not matches:
            known = [symbol.name for symbol in self] if "::" in name else self._by_last_part
            raise HarnessError(unknown("symbol", name, known), self.file)
        # A constant from an include file appears once per module, and that is no ambiguity.
        if len({symbol.value for symbol in matches}) > 1:
            raise self._ambiguous(name, [f"{s.full_name} (${s.value:04X})" for s in matches])
        return max(matches, key=lambda symbol: symbol.size or 0)

    def value(self, name: str) -> int:
        """A label's address, or a constant's value."""
        return self[name].value

    def enum(self, name: str) -> dict[str, int]:
        """The members of a `.enum`, in order of value."""
        scopes = _best_matches(name, [scope for scope, _ in self._enums])
        found = [members for scope, members in self._enums if scope in scopes]
        if not found:
            known = [scope.name for scope, _ in self._enums]
            raise HarnessError(unknown("enum", name, known), self.file)
        if any(members != found[0] for members in found):
            raise self._ambiguous(name, [scope.full_name for scope in scopes])
        return dict(sorted(found[0].items(), key=lambda member: member[1]))

    def _matches(self, name: str) -> list[Symbol]:
        return _best_matches(name, self._by_last_part.get(_last_part(name), []))

    def _ambiguous(self, name: str, candidates: list[str]) -> HarnessError:
        listed = ", ".join(sorted(candidates)[:MAX_CANDIDATES_SHOWN])
        if len(candidates) > MAX_CANDIDATES_SHOWN:
            listed += f" and {len(candidates) - MAX_CANDIDATES_SHOWN} more"
        return HarnessError(f"{name!r} is ambiguous; write one of: {listed}", self.file)


def _last_part(name: str) -> str:
    return name.rpartition("::")[2]


def _best_matches(name: str, symbols: list[Symbol]) -> list[Symbol]:
    """As in the assembler, a global name wins over the same name inside some scope."""
    return (
        [symbol for symbol in symbols if symbol.name == name.removeprefix("::")]
        or [symbol for symbol in symbols if symbol.full_name == name]
        or [symbol for symbol in symbols if _abbreviates(name, symbol.full_name)]
    )


def _abbreviates(name: str, full_name: str) -> bool:
    """Whether leaving out some of the scopes of `full_name` gives `name`."""
    scopes = iter(full_name.split("::"))
    in_order = all(part in scopes for part in name.split("::"))
    return in_order and _last_part(name) == _last_part(full_name)
