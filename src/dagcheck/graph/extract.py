"""From a file's snapshot to its graphs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from dagcheck.graph.arguments import ArgumentReader
from dagcheck.graph.detach import Detacher
from dagcheck.graph.masking import masked_text
from dagcheck.graph.model import Arguments, DagFile, Edge, Graph, Group, Node, Remark, Template
from dagcheck.graph.notation import HOLE, outline
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.events import Failure, Import, Secret, Unreadable
from dagcheck.snapshot.files import Snapshot
from dagcheck.snapshot.sites import Gap, Guard, is_certain
from dagcheck.snapshot.values import UNKNOWN, Absent, OneOf, Text, Val, options

_MAKES_DAGS = re.compile(r"(?i)(dag|pipeline|workflow|factory)\w*\(")  # by the name of what is called


def dag_file(snapshot: Snapshot) -> DagFile:
    if not snapshot.is_parsed:
        return DagFile()
    extractor = _Extractor(snapshot)
    dags = [dag for dag in snapshot.dags if dag.is_found is not False and not dag.is_subdag]
    versions: dict[str, list[Graph]] = {}
    for dag, name in zip(dags, _names([(dag.dag_id, dag.pattern) for dag in dags]), strict=True):
        versions.setdefault(name, []).append(extractor.graph(dag, name))
    return DagFile(
        tuple(map(_one_graph, versions.values())),
        extractor.failure,
        next(_blind_spots(snapshot), None),
        snapshot.hiding_places,
    )


class _Extractor:
    def __init__(self, snapshot: Snapshot) -> None:
        self._path = snapshot.path
        self._templates = snapshot.templates
        self._detach = Detacher([task.task_id for task in snapshot.tasks])
        self._secrets = frozenset(
            secret.value for events in (snapshot.at_import, snapshot.in_tasks) for secret in events.of(Secret)
        )
        self._arguments = ArgumentReader(self._detach)
        failure = next(_failures(snapshot), None)
        self.failure = failure and failure._replace(text=masked_text(failure.text, self._secrets))

    def graph(self, dag: Dag, name: str) -> Graph:
        names = _names([(task.task_id, task.pattern) for task in dag.tasks])
        by_number = {task.number: name for task, name in zip(dag.tasks, names, strict=True)}
        arguments = self._arguments.of_dag(dag)
        tasks: dict[str, Node] = {}
        for task in dag.tasks:
            node = self._node(task, by_number[task.number], dag, arguments)
            tasks[node.name] = _either_task(tasks[node.name], node) if node.name in tasks else node
        edges: dict[Edge, str] = {}
        for upstream, downstream, site in dag.edges:
            if upstream in by_number and downstream in by_number:
                edge = by_number[upstream], by_number[downstream]
                if edges.get(edge) != "":
                    edges[edge] = _condition(dag.conditions_of(site))
        gaps = [*_gaps(dag), *([self.failure] if self.failure else [])]
        is_sure = dag.is_found and is_certain(dag.site.guard)
        return Graph(
            name,
            _pattern(dag.dag_id, dag.pattern, self._detach),
            self._path,
            dag.site.span,
            arguments,
            self._detach(dag.default_args),
            tasks,
            edges,
            tuple(Group(g.group_id or HOLE, g.label or HOLE, g.parent, g.is_mapped) for g in dag.groups),
            tuple(dict.fromkeys(gaps)),
            may_hide_tasks=bool(dag.task_gaps or self.failure),
            may_hide_edges=bool(dag.gaps or self.failure),
            condition="" if is_sure else _condition(dag.site.guard) or "code that could not be followed keeps it",
            secrets=self._secrets,
        )

    def _node(self, task: Task, name: str, dag: Dag, of_dag: Arguments) -> Node:
        files = {it.path: it.text for it in self._templates.get(task.number, ()) if it.path and not it.is_missing}
        return Node(
            name,
            _pattern(task.task_id, task.pattern, self._detach),
            task.operator.name,
            self._arguments.of_task(task, of_dag),
            task.site.span,
            task.group,
            task.role,
            task.mapped is not None,
            task.operator.is_sensor,
            _condition(dag.conditions_of(task.site)),
            tuple(Template(path, _digest(text)) for path, text in files.items()),
        )


def _digest(text: str) -> bytes:
    """Jinja drops the last line's end."""
    return blake2b(ascii(text.removesuffix("\n")).encode(), digest_size=16).digest()


def _names(ids: Sequence[tuple[str | None, Text | None]]) -> list[str]:
    """Each id, or what is known of it, numbered if that does not tell it from another."""
    outlines = [None if known is not None else outline(pattern) if pattern else HOLE for known, pattern in ids]
    totals, seen = Counter(outlines), Counter[str]()
    names = []
    for (known, _), text in zip(ids, outlines, strict=True):
        if text is not None and totals[text] > 1:
            seen[text] += 1
            text = f"{text} #{seen[text]}"
        names.append(text or known or "")
    return names


def _pattern(known: str | None, pattern: Text | None, detach: Detacher) -> Text | None:
    return None if known is not None else Text(tuple(map(detach, pattern.parts)) if pattern else (UNKNOWN,))


def _condition(guard: Guard) -> str:
    tests = dict.fromkeys(str(condition) for condition in sorted(guard, key=lambda each: each.number))
    return masked_text(" and ".join(tests)) if tests else ""


def _gaps(dag: Dag) -> Iterator[Remark]:
    """At least one for each DAG that is not complete."""
    yield from (Remark(gap.reason, gap.site.span) for gap in dag.gaps)
    if dag.is_complete:
        return
    for task in dag.tasks:
        if task.task_id is None:
            yield Remark("a task's id is only known when the file runs", task.site.span)
        elif condition := _condition(dag.conditions_of(task.site)):
            yield Remark(f"a task exists only if {condition}", task.site.span)
    guards = {task.site.guard for task in dag.tasks}
    for edge in dag.edges:
        if edge.site.guard not in guards and (condition := _condition(dag.conditions_of(edge.site))):
            yield Remark(f"a dependency exists only if {condition}", edge.site.span)


def _failures(snapshot: Snapshot) -> Iterator[Remark]:
    for event in snapshot.at_import.of(Unreadable):
        if not event.is_limit and is_certain(event.site.guard):
            yield Remark(f"the import fails: {event.message}", event.site.span)
    for failure in snapshot.at_import.of(Failure):
        if failure.cause != "callable" and is_certain(failure.site.guard):
            yield Remark(f"the import fails: {failure.message}", failure.site.span)


def _blind_spots(snapshot: Snapshot) -> Iterator[Remark]:
    events = snapshot.at_import
    yield from (Remark(event.message, event.site.span) for event in events.of(Unreadable))
    yield from (Remark(gap.reason, gap.site.span) for gap in events.of(Gap))
    yield from (Remark(f"`{it.name}` could not be followed", it.site.span) for it in events.of(Import) if not it.path)
    if any(not origin or _MAKES_DAGS.search(origin) for origin in snapshot.hiding_places):
        yield Remark("it runs code that seems to make DAGs, and that could not be followed", snapshot.start.span)


def _either_task(first: Node, second: Node) -> Node:
    """One id, made in two arms of a condition."""
    operator = (
        first.operator if second.operator in first.operator.split(" or ") else f"{first.operator} or {second.operator}"
    )
    return first._replace(
        operator=operator,
        arguments=_either(first.arguments, second.arguments),
        templates=tuple(dict.fromkeys((*first.templates, *second.templates))),
    )


def _either(first: Arguments, second: Arguments) -> Arguments:
    written: dict[str, Val] = {}
    for name in {**first.written, **second.written}:
        known = options(first.written.get(name, Absent()))
        values = (*known, *(new for new in options(second.written.get(name, Absent())) if new not in known))
        written[name] = OneOf(values) if len(values) > 1 else values[0]
    return Arguments(written, first.defaults, first.is_open or second.is_open)


def _one_graph(versions: Sequence[Graph]) -> Graph:
    """One id may be built several times in a file, as in both arms of a condition. Any of them may be the DAG."""
    whole, *others = versions
    for other in others:
        tasks = dict(whole.tasks)
        for name, task in other.tasks.items():
            tasks[name] = _either_task(tasks[name], task) if name in tasks else task._replace(group=None)
        is_alike = whole.tasks.keys() == other.tasks.keys() and whole.edges == other.edges
        doubt = () if is_alike else (Remark("the file builds this DAG in more than one way", other.place),)
        whole = whole._replace(
            arguments=_either(whole.arguments, other.arguments),
            tasks=tasks,
            edges={**whole.edges, **other.edges},
            gaps=tuple(dict.fromkeys((*whole.gaps, *other.gaps, *doubt))),
            may_hide_tasks=whole.may_hide_tasks or other.may_hide_tasks,
            may_hide_edges=whole.may_hide_edges or other.may_hide_edges,
        )
    return whole
