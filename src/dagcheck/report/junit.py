"""JUnit XML: a test case for each finding, and a passing one for each parsed file that has none."""

from __future__ import annotations

from collections import Counter
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dagcheck.findings import Report
from dagcheck.report.context import Context
from dagcheck.report.wording import details, printable


def write(report: Report, out: TextIO, context: Context) -> None:
    context = context.for_repository()
    suites = Element("testsuites", name="dagcheck")
    suite = SubElement(suites, "testsuite", name="dagcheck")
    names: Counter[tuple[str, str]] = Counter()

    def add_case(file: str, name: str) -> Element:
        # GitLab keeps only the first case of a name.
        names[file, name] += 1
        if names[file, name] > 1:
            name += f" ({names[file, name]})"
        path = printable(context.path(file))
        return SubElement(suite, "testcase", classname=path, name=name, file=path)

    for finding in report.findings:
        place = finding.place
        case = add_case(place.path, f"{finding.code} {finding.rule} at {place.line}:{place.column}")
        case.set("line", str(place.line))
        # The tests agree with the exit status: what does not fail the run is shown as skipped.
        if context.fails(finding.level):
            result = SubElement(case, "failure", type=finding.level)
        else:
            result = SubElement(case, "skipped")
        result.set("message", printable(finding.message))
        lines = [f"{context.position(place)}: {finding.message}", *details(finding, finding.chain, context)]
        result.text = "\n".join(map(printable, lines))

    touched = {path for finding in report.findings for path in (finding.place.path, *finding.dag_files)}
    for path in report.parsed_files:
        # Findings in files that were not named have been left out, so those files are not known to pass.
        if path not in touched and (path in context.named or not context.named):
            add_case(path, "no findings")

    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (suites, suite):
        element.attrib |= {name: str(len(suite.findall(pattern))) for name, pattern in totals.items()}
    indent(suites)
    # ASCII with character references is right whatever the encoding of the stream.
    out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites).decode()}\n')
