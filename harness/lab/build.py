"""Builds the lab ROM from rom_src with ca65 and ld65: `python -m harness.lab.build [--check]`."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import click

from harness.lab import ROM, art
from harness.support.errors import HarnessError
from harness.support.output import replacing_binary

SOURCE = ROM.parents[2] / "rom_src"
NEEDS_CC65 = "needs ca65 and ld65: install cc65 (apt install cc65, brew install cc65)"

_SYMBOLS = ROM.with_suffix(".dbg")


def build(source: Path = SOURCE) -> dict[str, bytes]:
    """Builds the ROM and its debug file, and returns their contents by file name.

    The debug file records each source's path, size and time. So the tools run on a copy with
    relative paths and Unix line ends, and the times are zeroed afterwards.
    """
    if not source.is_dir():
        raise HarnessError("no such folder; the ROM is built from a checkout", source)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        copy = work / SOURCE.name
        for path in source.rglob("*"):
            if path.suffix in (".s", ".inc", ".cfg"):
                target = copy / path.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(_unix(path.read_bytes()))
        graphics, names = art.convert(source / "art")
        (work / "art.chr").write_bytes(graphics)
        (work / "art.inc").write_bytes(names.encode())

        # Sorted, so collision/ is linked first and edits to the game do not change its timing.
        modules = sorted(path.relative_to(work).as_posix() for path in copy.rglob("*.s"))
        objects = [f"{Path(module).stem}.o" for module in modules]
        for module, obj in zip(modules, objects, strict=True):
            _run(work, "ca65", "-g", "-I", ".", "--bin-include-dir", ".", module, "-o", obj)
        script = f"{SOURCE.name}/nrom.cfg"
        _run(work, "ld65", "-C", script, "--dbgfile", _SYMBOLS.name, "-o", ROM.name, *objects)

        symbols = _unix((work / _SYMBOLS.name).read_bytes())
        return {
            ROM.name: (work / ROM.name).read_bytes(),
            _SYMBOLS.name: re.sub(rb"mtime=0x[0-9A-F]+", b"mtime=0x00000000", symbols),
        }


def stale_files(built: dict[str, bytes], folder: Path = ROM.parent) -> list[Path]:
    """Lists the files in `folder` that are missing, or are not what was built."""
    stale = []
    for name, content in built.items():
        path = folder / name
        found = path.read_bytes() if path.exists() else b""
        if (found if name == ROM.name else _unix(found)) != content:
            stale.append(path)
    return stale


def _unix(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n")


def _run(folder: Path, tool: str, *arguments: str) -> None:
    if not shutil.which(tool):
        raise HarnessError(f"building the ROM {NEEDS_CC65}")
    run = subprocess.run([tool, *arguments], cwd=folder, capture_output=True, text=True)
    if run.returncode or run.stderr:  # A warning is a fault too.
        raise HarnessError(run.stderr.strip() or f"{tool} failed with status {run.returncode}")


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; fail if the shipped files are stale.")
def main(check: bool) -> None:
    """Build the lab ROM and its symbols into the package."""
    try:
        built = build()
    except HarnessError as error:
        click.echo(error, err=True)
        raise SystemExit(2) from None
    if check:
        for path in (stale := stale_files(built)):
            click.echo(f"{path}: not what {SOURCE.name} builds; run `make rom`", err=True)
        raise SystemExit(bool(stale))
    for name, content in built.items():  # both, or the symbols would look older than the ROM
        with replacing_binary(ROM.with_name(name)) as stream:
            stream.write(content)
        click.echo(f"wrote {ROM.with_name(name)}")


if __name__ == "__main__":
    main()
