"""Writes results as JUnit XML, which CI services show as a list of tests."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.suites import Result
from harness.support.outcome import Outcome
from harness.support.output import replacing

PROBLEM_TAGS = {Outcome.FAILED: "failure", Outcome.ERROR: "error"}
# XML 1.0 cannot hold these even when escaped, and a file's name can.
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(name: str, results: Sequence[Result], path: Path) -> None:
    outcomes = [result.outcome for result in results]
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=name,
        tests=str(len(results)),
        failures=str(outcomes.count(Outcome.FAILED)),
        errors=str(outcomes.count(Outcome.ERROR)),
        time=f"{sum(result.seconds for result in results):.3f}",
    )
    for result in results:
        case = SubElement(
            suite, "testcase", classname=name, name=result.case.name, time=f"{result.seconds:.3f}"
        )
        if tag := PROBLEM_TAGS.get(result.outcome):
            problem = SubElement(case, tag, message=result.message)
            problem.text = "\n".join([result.message, *result.details])
    indent(root)
    with replacing(path) as stream:
        stream.write('<?xml version="1.0" encoding="utf-8"?>\n')
        stream.write(NOT_XML.sub("\ufffd", tostring(root, encoding="unicode")) + "\n")
