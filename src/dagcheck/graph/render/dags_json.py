"""The DAGs as one JSON document."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from dagcheck import __version__
from dagcheck.graph.links import links
from dagcheck.graph.masking import masked
from dagcheck.graph.model import Arguments, DagFile, Graph, Node, Remark
from dagcheck.graph.notation import Json, as_json
from dagcheck.report.context import Context


def document(graphs: Sequence[Graph], files: Mapping[str, DagFile], context: Context) -> Json:
    doubts = ((path, file.failure or file.doubt(path)) for path, file in files.items())
    return {
        "version": __version__,
        "dags": [_dag(graph, context) for graph in graphs],
        "files_not_followed": [
            {"dag_file": context.path(path), **_remark(why, context)} for path, why in doubts if why
        ],
    }


def _dag(graph: Graph, context: Context) -> Json:
    downstream: dict[str, list[Json]] = {name: [] for name in graph.tasks}
    for first, then in sorted(graph.edges):
        downstream[first].append(then)
    return {
        "dag_id": graph.dag_id,
        "name": graph.name,
        "dag_file": context.path(graph.file),
        "path": context.path(graph.place.path),
        "line": graph.place.line,
        "complete": graph.is_complete,
        "gaps": [_remark(gap, context) for gap in graph.gaps],
        "condition": graph.condition or None,
        **_arguments(graph.arguments, graph),
        "groups": [
            {"group_id": group.name, "parent": _group(graph, group.parent), "mapped": group.is_mapped}
            for group in graph.groups
        ],
        "tasks": [_task(task, graph, downstream[name], context) for name, task in graph.tasks.items()],
        "links": [
            {"kind": link.kind, "task_id": link.task, "target": link.target, "target_task": link.target_task}
            for link in links(graph)
        ],
    }


def _task(task: Node, graph: Graph, downstream: list[Json], context: Context) -> Json:
    return {
        "task_id": task.name,
        "id_known": task.pattern is None,
        "operator": task.operator,
        "downstream": downstream,
        "group": _group(graph, task.group),
        "role": task.role,
        "mapped": task.is_mapped,
        "condition": task.condition or None,
        "path": context.path(task.place.path),
        "line": task.place.line,
        **_arguments(task.arguments, graph),
        "template_files": [context.path(template.path) for template in task.templates],
    }


def _arguments(arguments: Arguments, graph: Graph) -> dict[str, Json]:
    names = sorted({*arguments.written, *arguments.defaults})
    return {
        "arguments": {name: as_json(masked(arguments.get(name), name, graph.secrets)) for name in names},
        "arguments_set": [name for name in names if name in arguments.written],
        "arguments_complete": not arguments.is_open,
    }


def _group(graph: Graph, position: int | None) -> str | None:
    return None if position is None else graph.groups[position].name


def _remark(remark: Remark, context: Context) -> dict[str, Json]:
    return {"reason": remark.text, "path": context.path(remark.place.path), "line": remark.place.line}
