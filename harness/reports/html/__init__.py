"""One self-contained page about a run of a suite. It has no scripts, and fetches nothing."""

import base64
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harness.reports.html import plots
from harness.reports.html.evidence import gather
from harness.suites import Outcome, Result, Suite
from harness.support.output import replacing
from harness.support.parallel import in_parallel
from harness.support.wording import count, printable


class Listing(NamedTuple):
    """A table of a command's own, shown after the failures."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int
    """The others are of numbers."""


def write_report(
    path: Path,
    title: str,
    suite: Suite,
    results: Sequence[Result],
    *,
    jobs: int = 1,
    checks: Sequence[tuple[str, str, Sequence[str]]] = (),
    listings: Sequence[Listing] = (),
) -> None:
    """Replays each movie once more, for its pictures. A check is a name, a subject and faults."""
    with closing(in_parallel(partial(gather, suite, suite.build()), results, jobs)) as gathered:
        recordings = list(zip(results, gathered, strict=True))
    totals = Counter(result.outcome for result in results)
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"png": _data_url, "count": count}
    page = environment.get_template("page.html").generate(
        title=title,
        rom=suite.rom.name,
        failed=any(each.outcome.status for each in results) or any(check[2] for check in checks),
        totals={outcome: totals[outcome] for outcome in Outcome if totals[outcome]},
        recordings=recordings,
        checks=checks,
        listings=listings,
        area=plots.AREA,
    )
    with replacing(path) as stream:
        stream.writelines(page)


def _as_text(value: object) -> object:
    """Escaping keeps a name from being markup. This keeps it from hiding or turning text round."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
