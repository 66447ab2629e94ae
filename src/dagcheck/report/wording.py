"""Phrases that several formats share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from dagcheck.findings import LEVELS, Finding, Link, Report
from dagcheck.project.types import Airflow
from dagcheck.report.context import Context

MAX_NAMES = 3  # of what was not checked, in the summary
FIX_FLAGS = {"safe": "--fix", "unsafe": "--fix --unsafe-fixes"}

_UNSAFE_RANGES = (
    (0x00, 0x1F),  # control characters, which a terminal obeys and XML forbids
    (0x7F, 0x9F),
    (0x2028, 0x202E),  # line separators, and marks that reorder text
    (0x2066, 0x2069),
    (0xD800, 0xDFFF),  # what is left of a file name that was not valid text
    (0xFFFE, 0xFFFF),
)


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal or a parser would act on written as an escape."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1] if any(low <= ord(character) <= high for low, high in _UNSAFE_RANGES) else character
        for character in text
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def level_counts(findings: Iterable[Finding]) -> dict[str, int]:
    counts = Counter(finding.level for finding in findings)
    return {level: counts[level] for level in LEVELS}


def airflow_version(airflow: Airflow) -> str:
    """The releases checked for: "2.10" if one is known, or else "2", "3" or "2 and 3"."""
    if airflow.oldest == airflow.newest:
        return "{}.{}".format(*airflow.oldest)
    return " and ".join(str(major) for major in range(airflow.oldest[0], airflow.newest[0] + 1))


def summary(report: Report, context: Context) -> str:
    """One line on what was checked, what was found, and what could not be followed."""
    airflow = context.project.airflow
    reason = f"from {airflow.source}" if airflow.source else "no version found"
    counts = [counted(number, level) for level, number in level_counts(report.findings).items() if number]
    results = [", ".join(counts) or ("no new findings" if context.baselined else "no findings")]
    if context.baselined:
        results.append(f"{context.baselined:,} in the baseline")
    if gaps := list(_not_checked(report)):
        results.append("; ".join(gaps) + ("" if context.verbose else " (see --verbose)"))
    return (
        f"Checked {counted(len(report.dag_files), 'DAG file')} with {counted(len(report.dags), 'DAG')} "
        f"for Airflow {airflow_version(airflow)} ({reason}): {'; '.join(results)}."
    )


def _not_checked(report: Report) -> Iterator[str]:
    if report.unresolved:
        modules = _listed(link.note.removeprefix("imports ") for link in report.unresolved)
        yield f"{counted(len(report.unresolved), 'import')} could not be followed: {modules}"
    if factories := [each.name for each in report.unchecked if each.kind == "factory"]:
        yield f"DAGs made by {_listed(factories)} were not seen"
    if values := unchecked_values(report):
        yield f"{counted(values, 'policy value')} could not be checked"


def unchecked_values(report: Report) -> int:
    return sum(each.number for each in report.unchecked if each.kind == "policy")


def _listed(names: Iterable[str]) -> str:
    """The first few, the commonest first."""
    ranked = [f"`{name}`" for name, _ in Counter(names).most_common()]
    rest = len(ranked) - MAX_NAMES
    return ", ".join(ranked[:MAX_NAMES]) + f" and {rest:,} more" * (rest > 0)


def lead_message(finding: Finding, link: Link, context: Context) -> str:
    """What to say at an import or call that leads to a finding in another file."""
    return f"{link.note}, which leads to {context.line(finding.place)}, where {finding.message}"


def details(finding: Finding, chain: Iterable[Link], context: Context) -> list[str]:
    """The chain, the related places and the help, as plain lines."""
    return [
        *(f"via {context.line(link.place)} {link.note}" for link in chain),
        *(f"see {context.line(link.place)} {link.note}" for link in finding.related),
        *([f"help: {finding.help}"] if finding.help else []),
    ]
