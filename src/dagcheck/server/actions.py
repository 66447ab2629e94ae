"""Fixes, as code actions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from importlib.util import decode_source

from lsprotocol import types
from pygls.workspace import PositionCodec

from dagcheck.findings import Finding, Report
from dagcheck.fix.fixer import Change, Fixer
from dagcheck.server.buffers import Buffer
from dagcheck.server.diagnostics import Shown

QUICK_FIX = types.CodeActionKind.QuickFix
FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.dagcheck"


class Actions:
    """For the fixer's last analysis, which must be of these buffers."""

    def __init__(self, fixer: Fixer, report: Report, buffers: Mapping[str, Buffer], codec: PositionCodec) -> None:
        self._fixer = fixer
        self._report = report
        self._buffers = buffers
        self._codec = codec

    def quick_fixes(self, marks: Iterable[Shown]) -> Iterator[types.CodeAction]:
        """A mark that leads to a finding elsewhere offers the edit of that file."""
        fixable = {(each.rule, each.place, each.subject): each for each in self._report.findings if each.fix}
        for diagnostic, shown in marks:
            finding = fixable.get((shown.rule, shown.place, shown.subject))
            if finding and (edit := self._edit([finding])):
                place, is_safe = finding.place, finding.fix == "safe"
                title = f"Fix {finding.code} `{finding.subject}` at {place.path.rpartition('/')[2]}:{place.line}"
                title += "" if is_safe else " (unsafe: changes behaviour)"
                yield types.CodeAction(title, QUICK_FIX, [diagnostic], is_preferred=is_safe, edit=edit)

    def fix_all(self, uri: str) -> Iterator[types.CodeAction]:
        """The safe fixes of one file, as editors apply them on saving."""
        paths = [path for path, buffer in self._buffers.items() if buffer.uri == uri]
        findings = [each for each in self._report.findings if each.fix == "safe" and each.place.path in paths]
        if findings and (edit := self._edit(findings)):
            yield types.CodeAction("Apply dagcheck's safe fixes", FIX_ALL, edit=edit)

    def _edit(self, findings: list[Finding]) -> types.WorkspaceEdit | None:
        broken = {path for path, buffer in self._buffers.items() if buffer.problem}
        changes, _ = self._fixer.fix(self._report, findings, lambda path: path not in broken)
        return types.WorkspaceEdit(changes=dict(map(self._file_edit, changes.items()))) if changes else None

    def _file_edit(self, item: tuple[str, Change]) -> tuple[str, list[types.TextEdit]]:
        path, change = item
        buffer = self._buffers.get(path)
        old = buffer.lines if buffer else decode_source(change.before).split("\n")
        ending = re.search(rb"\r\n?|\n", change.after)
        edits = self._text_edits(old, decode_source(change.after).split("\n"), ending[0].decode() if ending else "\n")
        return buffer.uri if buffer else (self._fixer.project.root / path).as_uri(), list(edits)

    def _text_edits(self, old: list[str], new: list[str], newline: str) -> Iterator[types.TextEdit]:
        """Only the lines that differ, so that the cursor stays put and no other line is encoded anew."""

        def start_of(line: int) -> types.Position:
            last = len(old) - 1
            return (
                types.Position(line, 0) if line <= last else types.Position(last, self._codec.client_num_units(old[-1]))
            )

        before, after = ([*(line + newline for line in lines[:-1]), lines[-1]] for lines in (old, new))
        for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if tag != "equal":
                yield types.TextEdit(types.Range(start_of(start), start_of(end)), "".join(after[new_start:new_end]))
