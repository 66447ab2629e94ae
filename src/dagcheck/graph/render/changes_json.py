"""The changes as one JSON document."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck import __version__
from dagcheck.findings import Finding
from dagcheck.graph.changes import Changes
from dagcheck.graph.compare import Delta, whole
from dagcheck.graph.dag_changes import DagChange
from dagcheck.graph.model import Graph
from dagcheck.graph.notation import Json, as_json
from dagcheck.report.context import Context


def document(changes: Changes, context: Context) -> Json:
    return {
        "version": __version__,
        "base": changes.base.commit,
        "dags": [entry for change in changes.dags for entry in _entries(change, context)],
        "uncertain": [entry for change in changes.doubts for entry in _entries(change, context)],
        "findings_new": [_finding(finding, context) for finding in changes.new_findings],
        "findings_gone": [_finding(finding, context) for finding in changes.gone_findings],
    }


def _entries(change: DagChange, context: Context) -> Iterator[Json]:
    """To Airflow, a renamed DAG is one that goes and another that comes."""
    old, new, delta = change.old, change.new, change.delta
    reason = change.cause.text if change.cause else None
    if old and new and change.is_renamed and change.is_sure:
        yield {**_entry(old, "removed", whole(old, is_added=False), reason, context), "renamed_to": new.name}
        added = whole(new, is_added=True)._replace(arguments=delta.arguments, templates=delta.templates)
        yield {**_entry(new, "added", added, reason, context), "renamed_from": old.name}
    else:
        yield _entry(change.graph, "changed" if old and new else "added" if new else "removed", delta, reason, context)


def _entry(graph: Graph, kind: str, delta: Delta, reason: str | None, context: Context) -> dict[str, Json]:
    return {
        "dag_id": graph.dag_id,
        "name": graph.name,
        "dag_file": context.path(graph.file),
        "change": kind,
        "reason": reason,
        "complete": graph.is_complete,
        "tasks_added": [*sorted(delta.tasks_added)],
        "tasks_removed": [*sorted(delta.tasks_removed)],
        "edges_added": [[*edge] for edge in sorted(delta.edges_added)],
        "edges_removed": [[*edge] for edge in sorted(delta.edges_removed)],
        "arguments": [
            {"task_id": each.task, "name": each.name, "before": as_json(each.before), "after": as_json(each.after)}
            for each in delta.arguments
        ],
        "template_files": [{"task_id": each.task, "path": context.path(each.path)} for each in delta.templates],
    }


def _finding(finding: Finding, context: Context) -> Json:
    return {
        "code": finding.code,
        "rule": finding.rule,
        "level": finding.level,
        "message": finding.message,
        "path": context.path(finding.place.path),
        "line": finding.place.line,
    }
