"""Defines `init`."""

from pathlib import Path

import click

from harness.cli.shared import PATH, json_option, print_aside, print_json, symbols_option
from harness.support.shell import command_line
from harness.support.wording import printable


@click.command()
@click.argument("rom", type=PATH)
@click.option(
    "--dir", "folder", type=PATH, default="tests", metavar="DIR", help="Write here, not in tests."
)
@symbols_option
@json_option
def init(rom: Path, folder: Path, symbols: Path | None, as_json: bool) -> None:
    """Write a first suite for a game. Run it at the top of the project; it replaces no file."""
    from harness.starter import write_starter

    starter = write_starter(rom, symbols, folder)
    if as_json:
        written, kept = (list(map(str, paths)) for paths in (starter.written, starter.kept))
        print_json(0, written=written, kept=kept, notes=starter.notes)
        return
    for word, paths in (("wrote", starter.written), ("kept ", starter.kept)):
        for path in paths:
            click.echo(printable(f"{word} {path}"))
    for note in starter.notes:
        print_aside("note", note)
    commands = command_line(folder, program="pytest"), command_line("regress", folder)
    click.echo("\n  ".join(["next:", *commands]))
