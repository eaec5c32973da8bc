"""`regress`."""

import re
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.shared import (
    PATH,
    html_option,
    json_option,
    print_aside,
    print_json,
    print_outcome,
)
from harness.support.errors import HarnessError
from harness.support.wording import excerpt, printable

if TYPE_CHECKING:
    from harness.suites import Result


def _parse_shard(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(
            f"expected K/N with K from 1 to N, as in 2/4, not {excerpt(text)}."
        )
    return int(match[1]), int(match[2])


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--update", is_flag=True, help="Write the goldens that are missing or differ.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the results as JUnit XML.")
@html_option
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Replay N movies at once. The default is one for each core.",
)
@click.option(
    "--shard",
    default="1/1",
    callback=_parse_shard,
    metavar="K/N",
    help="Run only the Kth of N parts of the suite, counting from 1.",
)
@json_option
def regress(
    folder: Path,
    update: bool,
    junit: Path | None,
    html: Path | None,
    jobs: int | None,
    shard: tuple[int, int],
    as_json: bool,
) -> None:
    """Replay each movie of a suite against its golden trace, and its budgets."""
    from harness.reports.junit import write_junit
    from harness.suites import Outcome, load_suite, run_suite
    from harness.support.output import check_output
    from harness.support.parallel import usable_cores

    suite = load_suite(folder).shard(*shard)
    jobs = jobs or usable_cores()
    for path, suffix in ((junit, ".xml"), (html, ".html")):
        if path:
            check_output(path, suffix, inputs=[suite.rom, suite.layout, suite.symbols])
    if junit and html and junit.resolve() == html.resolve():
        raise HarnessError("this is the --junit file too; choose another name", html)
    results = []
    running = run_suite(suite, update=update, keep_actual=True, jobs=jobs)
    # Closed at once if printing fails, so that the replays under way are not waited for.
    for result in click.get_current_context().with_resource(closing(running)):
        results.append(result)
        if not as_json:
            print_result(result)
        if result.outcome is Outcome.ERROR:
            print_aside("error", result.message)
    if junit:
        write_junit(folder.resolve().name, results, junit)
    if html:
        from harness.reports.html import write_report

        write_report(html, f"regress {folder.resolve().name}", suite, results, jobs=jobs)

    status = max((result.outcome.status for result in results), default=0)
    if as_json:
        print_json(status, results=[_result_json(result) for result in results])
    else:
        totals = Counter(result.outcome for result in results)
        summary = ", ".join(f"{totals[kind]} {kind}" for kind in Outcome if totals[kind])
        click.echo(summary or "this shard is empty")
    click.get_current_context().exit(status)


def print_result(result: "Result") -> None:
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
        "writer": result.writer.as_json() if result.writer else None,
        "play": result.play,
        "over_budget": result.overruns,
        "actual": str(result.actual) if result.actual else None,
    }
