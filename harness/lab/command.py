"""`verify`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli.shared import PATH, json_option, print_json, printable
from harness.lab import CASES

if TYPE_CHECKING:
    from harness.lab.verify import Check, Figure

_FAULTS_SHOWN = 3


@click.command()
@click.option(
    "--cases",
    type=PATH,
    default=CASES,
    metavar="FILE",
    help="Check these moves and crowds in place of the shipped ones.",
)
@click.option(
    "--random",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Also check edge on N seeded random moves, and grouped on N crowds.",
)
@json_option
def verify(cases: Path, random: int, as_json: bool) -> None:
    """Check the lab ROM's skipping and movement against the rules and the goldens."""
    from harness.lab import verify as checks

    report = checks.verify(cases, random=random)
    status = 0 if report.passed else 1
    if as_json:
        print_json(
            status,
            checks=[check._asdict() for check in report.checks],
            figures=[figure._asdict() for figure in report.figures],
            cycles=report.cycles,
        )
    else:
        _print_figures(report.figures)
        for check in report.checks:
            _print_check(check)
    click.get_current_context().exit(status)


def _print_figures(figures: list["Figure"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table("Routine", "Work", box=box.SIMPLE_HEAD)
    for heading in ("Pairs", "Box tests", "Probes", "Cycles"):
        table.add_column(heading, justify="right")
    for routine in dict.fromkeys(figure.routine for figure in figures):
        for index, figure in enumerate(f for f in figures if f.routine == routine):
            numbers = (figure.pairs, figure.box_tests, figure.probes, round(figure.cycles))
            cells = ("" if number is None else f"{number:,g}" for number in numbers)
            table.add_row("" if index else routine, figure.work, *cells)
        table.add_section()
    Console().print(table)


def _print_check(check: "Check") -> None:
    word, colour = ("failed", "red") if check.faults else ("passed", "green")
    click.echo(f"{click.style(word, fg=colour)} {check.name:<9}  {check.subject}")
    for fault in check.faults[:_FAULTS_SHOWN]:
        click.echo(f"       {printable(fault)}")
    if len(check.faults) > _FAULTS_SHOWN:
        click.echo(f"       and {len(check.faults) - _FAULTS_SHOWN:,} more; --json lists them")
