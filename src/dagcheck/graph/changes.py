"""All that differs between a commit and the working tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

from dagcheck.analysis import Analyser
from dagcheck.findings import Finding, FoundDag, Report
from dagcheck.graph.base import Base
from dagcheck.graph.dag_changes import DagChange, dag_changes
from dagcheck.graph.links import links
from dagcheck.graph.masking import masked_text
from dagcheck.graph.pairing import Pairing
from dagcheck.graph.product import GRAPHS, opened
from dagcheck.project.git import git
from dagcheck.project.paths import is_within, parents
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple

_BLOCKING = ("unresolved-import", "import-crash", "unreadable-file", "incomplete-analysis")


class Changes(NamedTuple):
    base: Base
    dags: Sequence[DagChange]
    doubts: Sequence[DagChange]  # what may have changed
    new_findings: Sequence[Finding]
    gone_findings: Sequence[Finding]  # with their places in the commit
    dag_count: int  # of all the DAGs that there are now


def changes_since(base: Base, earlier: Project, analyser: Analyser) -> Changes:
    now = analyser.run(also=[GRAPHS])
    # Both are held to today's rules, or turning one on would seem to break old code.
    at_base = analyser.at(earlier._replace(settings=analyser.project.settings))
    then = at_base.run(also=[GRAPHS])
    old, new = at_base.made(GRAPHS), analyser.made(GRAPHS)
    ignored = _ignored(analyser.project, new.keys() - old.keys())
    new = {path: new[path] for path in new.keys() - ignored}
    changes = _with_dependants(changed_dags(old, new, analyser, now.dags), new)
    kept = [finding for finding in now.findings if not (finding.dag_files and ignored.issuperset(finding.dag_files))]
    findings = _paired_findings(then, now._replace(findings=kept))
    # What lies behind a broken import is no longer seen, which does not make it mended.
    broken = {path for finding in findings.new if finding.rule in _BLOCKING for path in finding.dag_files}
    gone = [finding for finding in findings.old if broken.isdisjoint(finding.dag_files)]
    secrets = then.secrets | now.secrets
    return Changes(
        base,
        [change for change in changes if change.is_sure],
        [change for change in changes if not change.is_sure],
        [finding._replace(message=masked_text(finding.message, secrets)) for finding in findings.new],
        [finding._replace(message=masked_text(finding.message, secrets)) for finding in gone],
        sum(dag.dag_file not in ignored for dag in now.dags),
    )


def changed_dags(
    old: Mapping[str, bytes], new: Mapping[str, bytes], analyser: Analyser, found: Sequence[FoundDag] = ()
) -> list[DagChange]:
    """`analyser` and `found` are of the new version."""
    differing = {path for path in {*old, *new} if old.get(path) != new.get(path)}

    def folder_of(path: str) -> str | None:
        return next((folder.path for folder in analyser.project.folders if is_within(path, folder.path)), None)

    kept = {
        (folder_of(dag.dag_file), dag.dag_id) for dag in found if dag.dag_file in new and dag.dag_file not in differing
    }
    return dag_changes(
        opened(old, differing),
        opened(new, differing),
        has_file=lambda path: bool(analyser.files.kind(path)),
        has_twin=lambda graph: (folder_of(graph.file), graph.name) in kept,
    )


def _with_dependants(changes: list[DagChange], files: Mapping[str, bytes]) -> list[DagChange]:
    if not any(not change.new or change.is_renamed for change in changes):
        return changes
    graphs = [graph for file in opened(files, files).values() if not file.failure for graph in file.graphs]
    ids = {graph.name for graph in graphs}
    named_by: dict[str, list[str]] = {}
    for graph in graphs:
        for target in {link.target for link in links(graph) if not link.is_to_asset} - ids:
            named_by.setdefault(target, []).append(graph.name)
    return [change._replace(named_by=named_by.get(change.old.name, ())) if change.old else change for change in changes]


def _ignored(project: Project, paths: Collection[str]) -> set[str]:
    """Those that git will not commit, such as somebody's scratch DAG."""
    if not paths:
        return set()
    command = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", "."
    listing = git(project.root, "-C", str(project.root), *command) or ""
    hidden = {entry.removesuffix("/") for entry in listing.split("\0") if entry}
    return {path for path in paths if not hidden.isdisjoint((path, *parents(path)))}


def _paired_findings(then: Report, now: Report) -> Pairing[Finding]:
    """A finding stays itself when its code is reformatted, or moves to another function or file."""
    report_of = {id(finding): report for report in (then, now) for finding in report.findings}
    dag_ids: dict[tuple[int, str], set[str | None]] = {}
    for report in then, now:
        for dag in report.dags:
            dag_ids.setdefault((id(report), dag.dag_file), set()).add(dag.dag_id)

    def source(finding: Finding) -> str:
        lines = report_of[id(finding)].lines(finding.place.path)
        return "".join("".join(lines[finding.place.line - 1 : finding.place.line]).split())

    def dags(finding: Finding) -> Hashable:
        report = id(report_of[id(finding)])
        reached = frozenset(name for path in finding.dag_files for name in dag_ids.get((report, path), ()) if name)
        return (finding.rule, finding.subject, reached) if reached else None

    def function(finding: Finding) -> Hashable:
        return finding.rule, finding.subject, finding.place.path, finding.place.scope

    pairing = Pairing(then.findings, now.findings)
    # Source lines tell which of a function's findings is the new one, and are read only if there is one.
    before, after = Counter(map(function, then.findings)), Counter(map(function, now.findings))
    pairing.by(lambda each: key if before[key := function(each)] == after[key] else None)
    pairing.by(lambda each: (function(each), source(each)))
    pairing.by(function)
    pairing.by(dags)
    pairing.by(lambda each: (each.rule, each.subject, *each.dag_files))
    pairing.by(
        lambda each: (each.rule, each.subject, each.place.scope, source(each)),
        lambda old, new: old.place.path not in now.read_files or new.place.path not in then.read_files,
    )
    return pairing
