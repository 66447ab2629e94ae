"""A project's findings, in the protocol's terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache

from lsprotocol import types
from pygls.workspace import PositionCodec

from dagcheck.findings import Finding, Link, Place, Report
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.report import Context
from dagcheck.report.marks import Mark, marks
from dagcheck.rules import RULES
from dagcheck.server.buffers import BYTE_ORDER_MARK, Buffer

SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}
UNREADABLE = RULES["unreadable-file"]


class Shown(NamedTuple):
    """A diagnostic, with the finding behind it for the requests that ask about a position."""

    diagnostic: types.Diagnostic
    finding: Finding


class Diagnostics:
    def __init__(self, project: Project, report: Report, buffers: Mapping[str, Buffer], codec: PositionCodec) -> None:
        self._context = Context(project, project.root, named=frozenset(buffers))
        self._report = report
        self._buffers = buffers
        self._codec = codec
        self._related = cache(self._locate)  # many chains share their first links

    def by_uri(self) -> dict[str, list[Shown]]:
        shown: dict[str, list[Shown]] = {buffer.uri: [] for buffer in self._buffers.values()}
        for finding, mark in self._marks():
            shown[self._buffers[mark.place.path].uri].append(Shown(self._diagnostic(finding, mark), finding))
        return shown

    def _marks(self) -> Iterator[tuple[Finding, Mark]]:
        # The places found in a broken buffer are those of its last good text, so it shows only its error.
        sound = {path for path, buffer in self._buffers.items() if not buffer.problem}
        for finding in self._report.findings:
            yield from ((finding, mark) for mark in marks(finding, self._context) if mark.place.path in sound)
        level = self._context.project.settings.levels.get(UNREADABLE.name)
        for path, buffer in self._buffers.items():
            if level and (problem := buffer.problem) and path in self._report.read_files:
                place = Place(path, problem.line, problem.column, problem.line, problem.column + 1)
                finding = Finding(UNREADABLE.code, UNREADABLE.name, level, problem.message, "", place)
                yield finding, Mark(place, finding.message, ())

    def _diagnostic(self, finding: Finding, mark: Mark) -> types.Diagnostic:
        end = () if mark.place == finding.place else (Link(finding.place, finding.message),)
        return types.Diagnostic(
            range=self._range(mark.place, is_mark=True),
            message=mark.message + (f"\nhelp: {finding.help}" if finding.help else ""),
            severity=SEVERITIES[finding.level],
            code=finding.code,
            source="dagcheck",
            related_information=[self._related(link) for link in (*mark.chain, *end, *finding.related)],
        )

    def _locate(self, link: Link) -> types.DiagnosticRelatedInformation:
        path = link.place.path
        uri = self._buffers[path].uri if path in self._buffers else (self._context.project.root / path).as_uri()
        return types.DiagnosticRelatedInformation(types.Location(uri, self._range(link.place)), link.note)

    def _range(self, place: Place, is_mark: bool = False) -> types.Range:
        """The place's first line only: a mark under the whole of a long `DAG(...)` would bury all others."""
        buffer = self._buffers.get(place.path)
        # A link into a broken buffer is a place in its last good text, which the report has.
        lines = buffer.lines if buffer and (is_mark or not buffer.problem) else self._report.lines(place.path)
        text = lines[place.line - 1] if place.line <= len(lines) else ""
        mark = text.startswith(BYTE_ORDER_MARK) and place.line == 1  # the editor counts it, and Python does not
        end = place.end_column - 1 + mark if place.end_line == place.line else len(text)

        def position(column: int) -> types.Position:
            before = text[:column]
            units = len(before) if before.isascii() else self._codec.client_num_units(before)
            return types.Position(place.line - 1, units)

        return types.Range(position(place.column - 1 + mark), position(end))
