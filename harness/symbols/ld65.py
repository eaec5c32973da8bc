"""Reads the debug file of ld65, the cc65 linker.

Each line is one record, such as `sym<tab>id=8,name="actor_x",size=32,scope=0,val=0x300,type=lab`.
Records point at each other by id, forwards too, so all are read before any is resolved.
"""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from harness.errors import HarnessError, excerpt
from harness.symbols.table import Symbol, Symbols
from harness.text import read_lines

Record = dict[str, str]
Records = dict[str, dict[str, Record]]  # by kind, then by id

KINDS_USED = ("mod", "scope", "sym")
ATTRIBUTE = re.compile(r'(\w+)=(?:"([^"]*)"|([^,]*))')


def read_debug_file(path: Path) -> Symbols:
    records = _read_records(path)
    symbols = []
    enum_members: dict[str, dict[str, int]] = defaultdict(dict)
    enums = {}
    for record in records["sym"].values():
        # An import has no value. Its definition is another record, in another module.
        if record.get("type") == "imp":
            continue
        try:
            symbol = _symbol(record, records)
            scope = _scope_of(record, records)
            if scope.get("type") == "enum":
                members = enum_members[scope["id"]]
                members[record["name"]] = symbol.value
                name = symbol.name.rpartition("::")[0]
                enums[scope["id"]] = Symbol(name, 0, module=symbol.module), members
        except (KeyError, ValueError, RecursionError) as error:
            cause = "this symbol's record is damaged, or refers to one that is"
            raise HarnessError(cause, path, f"line {record['line number']}") from error
        symbols.append(symbol)
    if not symbols:
        raise HarnessError("holds no symbols; assemble with ca65 -g", path)
    return Symbols(path, symbols, enums.values())


def _read_records(path: Path) -> Records:
    lines = ((number, line) for number, line in read_lines(path) if line.strip())
    number, first = next(lines, (1, ""))
    if not re.match(r"version\s+major=2,", first):
        cause = f"not an ld65 debug file of version 2: it begins {excerpt(first)}"
        raise HarnessError(cause, path, f"line {number}")
    records: Records = {kind: {} for kind in (*KINDS_USED, "info")}
    for number, line in lines:
        kind, *rest = line.split(maxsplit=1)
        if kind in records:
            pairs = ATTRIBUTE.findall("".join(rest).rstrip())
            record = {key: quoted or bare for key, quoted, bare in pairs}
            record["line number"] = str(number)
            records[kind][record.get("id", "")] = record
    promised = records["info"].get("", {}).get("sym", "")
    if promised.isdecimal() and len(records["sym"]) < int(promised):
        cause = f"cut short: it has {len(records['sym'])} of its {promised} symbols"
        raise HarnessError(cause, path, f"line {number}")
    return records


def _symbol(record: Record, records: Records) -> Symbol:
    module = records["mod"][_scope_of(record, records)["mod"]]
    value = int(record["val"], 0)
    return Symbol(
        name=_scoped_name(record, records),
        # The linker prints a negative constant as a C long, which is 32 or 64 bits wide.
        value=(value + 2**31) % 2**32 - 2**31,
        size=int(record["size"], 0) if "size" in record else None,
        module=PureWindowsPath(module["name"]).stem,
    )


def _scope_of(record: Record, records: Records) -> Record:
    # A cheap local (`@loop`) belongs to the label before it instead of to a scope.
    owner = records["sym"][record["parent"]] if "parent" in record else record
    return records["scope"][owner["scope"]]


def _scoped_name(record: Record, records: Records) -> str:
    if "parent" in record:
        return f"{_scoped_name(records['sym'][record['parent']], records)}::{record['name']}"
    return _scope_prefix(records["scope"][record["scope"]], records) + record["name"]


def _scope_prefix(scope: Record, records: Records) -> str:
    if "parent" not in scope:
        return ""
    return f"{_scope_prefix(records['scope'][scope['parent']], records)}{scope['name']}::"
