"""`regress`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.shared import PATH, json_option, print_aside, print_json, print_outcome, printable

if TYPE_CHECKING:
    from harness.regression import Result


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--update", is_flag=True, help="Write the goldens that are missing or differ.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the results as JUnit XML.")
@json_option
def regress(folder: Path, update: bool, junit: Path | None, as_json: bool) -> None:
    """Replay each movie of a suite against its golden trace."""
    from harness.output import check_output
    from harness.regression import Outcome, load_suite, run_suite, write_junit

    suite = load_suite(folder)
    if junit:
        check_output(junit, ".xml", inputs=[suite.rom, suite.layout, suite.symbols])
    results = []
    for result in run_suite(suite, update=update, keep_actual=True):
        results.append(result)
        if not as_json:
            _print_result(result)
        if result.outcome is Outcome.ERROR:
            print_aside("error", result.message)
    if junit:
        write_junit(folder.resolve().name, results, junit)

    status = max(result.outcome.status for result in results)
    if as_json:
        print_json(status, results=[_result_json(result) for result in results])
    else:
        totals = Counter(result.outcome for result in results)
        click.echo(", ".join(f"{totals[kind]} {kind}" for kind in Outcome if totals[kind]))
    click.get_current_context().exit(status)


def _print_result(result: "Result") -> None:
    # An error's cause goes to stderr, as it does from every command.
    message = "" if result.outcome == "error" else result.message
    print_outcome(result.outcome, result.case.name, message)
    for line in result.details:
        click.echo(f"      {printable(line)}")


def _result_json(result: "Result") -> dict[str, Any]:
    from harness.traces import report

    return {
        "name": result.case.name,
        "outcome": result.outcome,
        "message": result.message,
        "diff": report.as_json(result.diff) if result.diff else None,
        "actual": str(result.actual) if result.actual else None,
    }
