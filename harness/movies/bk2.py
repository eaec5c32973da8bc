"""Reads BizHawk's .bk2 movies.

One is a zip. `Header.txt` has `key value` lines, `SyncSettings.json` says what is plugged in, and
`Input Log.txt` has a `LogKey:` line that names the columns, then a row for each frame.
"""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from emu import Button
from harness.movies.movie import Input, Movie, all_rows
from harness.support.errors import HarnessError
from harness.support.settings import Section
from harness.support.text import as_text, lines_of, open_input, unzipping
from harness.support.wording import excerpt

HEADER, SETTINGS, LOG = "Header.txt", "SyncSettings.json", "Input Log.txt"
MAX_MEMBER_SIZE = {HEADER: 1 << 20, SETTINGS: 1 << 20, LOG: 256 << 20}  # the log's is two days

PAD_ORDER = ("Up", "Down", "Left", "Right", "Start", "Select", "B", "A")
PAD_COLUMNS = {
    f"P{port + 1} {name}": (port, Button[name.upper()]) for port in (0, 1) for name in PAD_ORDER
}
DEFAULT_COLUMNS = ("Reset", "Power", *PAD_COLUMNS)  # where the LogKey is empty
COMMANDS = ("Reset", "Power")

# What we cannot replay, by the header key that asks for it.
REFUSED = {
    "StartsFromSavestate": "starts from a BizHawk savestate; record it from power-on instead",
    "StartsFromSaveRam": "starts from a battery save (SaveRAM); record it from power-on instead",
    "PAL": "needs a PAL console, which is not emulated",
}
PORTS = ("NesLeftPort", "NesRightPort", "FamicomExpPort")
HARMLESS_DEVICES = ("ControllerNES", "UnpluggedNES", "UnpluggedFam")
REGIONS = {2: "PAL", 3: "Dendy"}  # by RegionOverride
RAM_PATTERNS = {(): "fceux", (0,): "zeros", (0xFF,): "ones", (0,) * 4 + (0xFF,) * 4: "fceux"}


def read_bk2(path: Path) -> Movie:
    pairs = (line.strip().partition(" ") for _, line in _lines(path, HEADER))
    header = {key: value.strip() for key, _, value in pairs}
    if (platform := header.get("Platform", "NES")) != "NES":
        raise HarnessError(f"is a movie of {excerpt(platform)}, not of the NES", path, HEADER)
    for key, cause in REFUSED.items():
        if header.get(key, "").lower() in ("1", "true"):
            raise HarnessError(cause, path, HEADER)
    settings = _sync_settings(path)
    _refuse_devices(settings)
    hashes = set()
    for key in {"MD5", "SHA1"} & header.keys():
        with suppress(ValueError):  # it is only ever used for a note
            hashes.add(bytes.fromhex(header[key].rpartition(":")[2]))
    ram = _ram_fill(settings)
    return Movie(path, all_rows(_rows(path), path), ram, rom_hashes=frozenset(hashes - {b""}))


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    with open_input(path) as stream, unzipping(path), zipfile.ZipFile(stream) as archive:
        yield archive


def _lines(path: Path, name: str) -> Iterator[tuple[int, str]]:
    with _archive(path) as archive:
        members = {member.filename.lower(): member for member in archive.infolist()}
        member = members.get(name.lower())
        if member is None:
            if name == SETTINGS:
                return
            cause = f"this zip file has no {name}; only .fm2 and BizHawk's .bk2 can be replayed"
            raise HarnessError(cause, path)
        if member.file_size > MAX_MEMBER_SIZE[name]:
            raise HarnessError(f"unpacks to over {MAX_MEMBER_SIZE[name] >> 20} MiB", path, name)
        with as_text(cast(zipfile.ZipExtFile, archive.open(member))) as text:
            yield from lines_of(text, path)


def _sync_settings(path: Path) -> Section:
    text = "\n".join(line for _, line in _lines(path, SETTINGS))
    try:
        settings: Any = json.loads(text.strip() or "null") or {}
    except (ValueError, RecursionError) as error:
        raise HarnessError("not valid JSON", path, SETTINGS) from error
    return Section(settings if isinstance(settings, dict) else {}, path, SETTINGS).section("o")


def _refuse_devices(settings: Section) -> None:
    if region := REGIONS.get(settings.get("RegionOverride", int) or 0):
        raise settings.error(f"needs a {region} console, which is not emulated", "RegionOverride")
    controls = settings.section("Controls")
    for port in PORTS:
        if (device := controls.get(port, str)) and device not in HARMLESS_DEVICES:
            raise controls.error(f"needs a {excerpt(device)}, which is not emulated", port)


def _ram_fill(settings: Section) -> str:
    key = "InitialWRamStatePattern"
    pattern = settings.values.get(key) or []
    for known, fill in RAM_PATTERNS.items():
        if isinstance(pattern, list) and pattern == list(known) * (
            len(pattern) // (len(known) or 1)
        ):
            return fill
    raise settings.error("starts from a RAM pattern of its own, which we cannot set", key)


def _rows(path: Path) -> Iterator[Input]:
    columns: tuple[str, ...] | None = None
    before = Input()
    for number, raw_line in _lines(path, LOG):
        line = raw_line.strip()
        try:
            if line.startswith("LogKey:"):
                columns = _columns(line)
            elif line.startswith("|"):
                row = _parse_row(line, columns)
                # NesHawk acts on the console's buttons in the frame after they are pressed.
                yield row._replace(reset=before.reset, power=before.power)
                before = row
            elif line not in ("", "[Input]", "[/Input]"):
                raise HarnessError(f"expected a row like '|..|...R...A|', not {excerpt(line)}")
        except HarnessError as error:
            raise HarnessError(error.cause, path, f"{LOG}, line {number}") from None


def _columns(line: str) -> tuple[str, ...] | None:
    names = tuple(filter(None, line.removeprefix("LogKey:").replace("#", "").split("|")))
    if "Reset Cycle" in names:
        raise HarnessError("this is a subframe movie, whose rows are not whole frames")
    for name in names:
        # A Famicom's second pad always has a column for this, which matters only if it is used.
        if name not in (*PAD_COLUMNS, *COMMANDS, "P2 Microphone"):
            raise HarnessError(f"needs {excerpt(name)}, which is not emulated")
    return names or None


@lru_cache(maxsize=1024)
def _parse_row(line: str, columns: tuple[str, ...] | None) -> Input:
    marks = line.replace("|", "")
    names = columns or DEFAULT_COLUMNS[: max(len(marks) - 2, 8) // 8 * 8 + 2]
    if len(marks) != len(names):
        raise HarnessError(f"expected a row of {len(names)} buttons, not {excerpt(line)}")
    held = {name for name, mark in zip(names, marks, strict=True) if mark != "."}
    if "P2 Microphone" in held:
        raise HarnessError("needs the Famicom microphone, which is not emulated")
    pads = [0, 0]
    for name in held & PAD_COLUMNS.keys():
        port, button = PAD_COLUMNS[name]
        pads[port] |= button.value
    return Input(pads[0], pads[1], "Reset" in held, "Power" in held)
