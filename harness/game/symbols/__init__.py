"""The names that a game's build gave to its addresses and constants. See docs/symbols.md."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from emu import Cartridge
from harness.game.symbols.cache import cached
from harness.game.symbols.labels import MESEN_LINE, NL_NAME, VICE_LINE, read_mlb, read_nl, read_vice
from harness.game.symbols.ld65 import is_debug_file, read_debug_file
from harness.game.symbols.table import UNBANKED_PRG_SIZE, Symbol, Symbols
from harness.support.errors import HarnessError
from harness.support.text import read_lines, read_text
from harness.support.wording import excerpt

__all__ = ["NoSymbolsError", "Symbol", "Symbols", "find_symbols", "load_symbols", "symbols_for"]

# After the ROM's name, with or without its extension; those that tell the most come first.
SUFFIXES = (".dbg", ".mlb", ".ram.nl", ".0.nl", ".lbl", ".labels", ".vice")


class NoSymbolsError(HarnessError):
    """Nothing beside the ROM names its addresses."""


def load_symbols(path: Path | str, prg_size: int = UNBANKED_PRG_SIZE) -> Symbols:
    """Reads any kind of symbol file. Only Mesen's, which has no addresses, needs `prg_size`."""
    path = Path(path)
    if NL_NAME.fullmatch(path.name):
        return read_nl(path)
    text = read_text(path)
    if not text or text.isspace():
        raise HarnessError("the file is empty", path)
    if is_debug_file(text) or path.suffix.lower() == ".dbg":
        return cached(read_debug_file, path, text)
    first = text.lstrip().partition("\n")[0].strip()
    if VICE_LINE.fullmatch(first):
        return read_vice(path, text)
    if MESEN_LINE.fullmatch(first):
        return read_mlb(path, text, prg_size)
    kinds = "an ld65 debug file, VICE labels, a Mesen .mlb or an FCEUX .nl"
    raise HarnessError(f"not {kinds}: it begins {excerpt(first)}", path, "line 1")


def symbols_for(
    rom: Path, cartridge: Cartridge, path: Path | str | None = None, *, needed: bool = True
) -> Symbols:
    """From `path`, or else from beside the ROM. Unless they are `needed`, there may be none."""
    try:
        return load_symbols(path or find_symbols(rom), len(cartridge.prg))
    except NoSymbolsError as error:
        if needed:
            raise
        return Symbols(rom, {}, absence=error.cause)


def find_symbols(rom: Path) -> Path:
    """The best symbol file in the ROM's folder. Case does not matter."""
    hollow = None
    for path in _candidates(rom):
        # Without -g the linker's debug file is empty of names, but its labels are not.
        with closing(read_lines(path)) as lines:
            if not any(re.match(r"info\s.*\bsym=0\b", line) for _, line in islice(lines, 2)):
                return path
        hollow = path.name
    cause = f"no {rom.stem}.dbg or other symbol file beside this ROM"
    advice = "give -g to cc65 and ca65, and link with ld65 --dbgfile"
    raise NoSymbolsError(f"{f'{hollow} holds no symbols' if hollow else cause}; {advice}", rom)


def _candidates(rom: Path) -> Iterator[Path]:
    files = {path.name.lower(): path for path in sorted(rom.parent.glob("*")) if path.is_file()}
    for suffix in SUFFIXES:
        for name in (rom.stem + suffix, rom.name + suffix):
            if name.lower() in files:
                yield files[name.lower()]
        if suffix == ".dbg" and (found := _debug_file_that_names(rom, files)):
            yield found
    # Labels do not say which ROM they are of, so they count only where there is no other.
    if "labels.txt" in files and sum(name.endswith(".nes") for name in files) == 1:
        yield files["labels.txt"]


def _debug_file_that_names(rom: Path, files: dict[str, Path]) -> Path | None:
    """Projects call it debug.dbg or dbg.txt too, but it records what the linker wrote."""
    output = re.compile(rf'oname="(?:[^"]*[/\\])?(?i:{re.escape(rom.name)})"')
    for name, path in files.items():
        if (name.endswith(".dbg") or name == "dbg.txt") and output.search(read_text(path)):
            return path
    return None
