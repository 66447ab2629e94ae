"""What differs between two versions of one DAG: what surely does, and apart from that, what may."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagcheck.api.cron import PRESETS
from dagcheck.graph.differences import Differ, Step, may_match
from dagcheck.graph.masking import masked
from dagcheck.graph.model import Arguments, Edge, Graph, Node
from dagcheck.records import NamedTuple
from dagcheck.snapshot.values import Absent, OneOf, Unknown, Val


class ArgumentChange(NamedTuple):
    task: str | None  # None for the DAG's own
    name: str
    before: Val  # both are masked
    after: Val
    paths: tuple[tuple[Step, ...], ...] = ((),)  # to the parts that differ


class TemplateChange(NamedTuple):
    task: str
    path: str


class Delta(NamedTuple):
    tasks_added: Sequence[str] = ()
    tasks_removed: Sequence[str] = ()
    edges_added: Sequence[Edge] = ()
    edges_removed: Sequence[Edge] = ()
    arguments: Sequence[ArgumentChange] = ()
    templates: Sequence[TemplateChange] = ()

    @property
    def is_empty(self) -> bool:
        return not any(self)


class Comparison:
    def __init__(self, old: Graph, new: Graph, differ: Differ) -> None:
        self._old, self._new, self._differ = old, new, differ
        self._secrets = old.secrets | new.secrets
        added, removed = _missing_from(old, new), _missing_from(new, old)
        edges_added, edges_removed = _edges_missing_from(old, new, added), _edges_missing_from(new, old, removed)
        common = [(old.tasks[name], task) for name, task in new.tasks.items() if name in old.tasks]
        arguments = [*self._of_dag(has_tasks=bool(common)), *(each for pair in common for each in self._of_task(*pair))]
        self.sure, self.unsure = (
            Delta(
                [name for name in added if added[name] == is_sure],
                [name for name in removed if removed[name] == is_sure],
                [edge for edge in edges_added if edges_added[edge] == is_sure],
                [edge for edge in edges_removed if edges_removed[edge] == is_sure],
                [change for change, certainty in arguments if certainty == is_sure],
                [each for pair in common for each in _templates(*pair)] if is_sure else [],
            )
            for is_sure in (True, False)
        )

    def _of_dag(self, has_tasks: bool) -> Iterator[tuple[ArgumentChange, bool]]:
        old, new = self._old, self._new
        yield from self._arguments(None, old.arguments, new.arguments)
        if not has_tasks and (old.may_hide_tasks or new.may_hide_tasks):  # no task is there to show them
            yield from self._value(None, "default_args", old.default_args, new.default_args)
        yield from _condition(None, old.condition, new.condition)

    def _of_task(self, old: Node, new: Node) -> Iterator[tuple[ArgumentChange, bool]]:
        changes = [
            *self._value(new.name, "operator", old.operator, new.operator),
            *self._value(new.name, "role", old.role, new.role),
            *self._value(new.name, "task_group", _group(self._old, old), _group(self._new, new)),
            *self._arguments(new.name, old.arguments, new.arguments, old.operator == new.operator),
            *_condition(new.name, old.condition, new.condition),
        ]
        # Tasks that are told apart only by their order may not be the same ones.
        is_same_task = not new.pattern or " #" not in new.name
        return ((change, is_sure and is_same_task) for change, is_sure in changes)

    def _arguments(
        self, task: str | None, old: Arguments, new: Arguments, is_same_class: bool = True
    ) -> Iterator[tuple[ArgumentChange, bool]]:
        names = dict.fromkeys((*new.written, *old.written))
        if is_same_class and old.defaults != new.defaults:  # another release of Airflow, or another configuration
            names |= dict.fromkeys(name for name in new.defaults if _is_exact(new, name) and _is_exact(old, name))
        for name in names:
            before = _effective(old, name, new if is_same_class else old)
            after = _effective(new, name, old if is_same_class else new)
            if not _mean_the_same(name, before, after):
                yield from self._value(task, name, before, after)

    def _value(self, task: str | None, name: str, old: Val, new: Val) -> Iterator[tuple[ArgumentChange, bool]]:
        if differences := self._differ(old, new):
            is_sure = any(each.is_sure for each in differences)
            paths = tuple(each.path for each in differences if each.is_sure == is_sure)
            before, after = masked(old, name, self._secrets), masked(new, name, self._secrets)
            yield ArgumentChange(task, name, before, after, paths), is_sure


def whole(graph: Graph, is_added: bool) -> Delta:
    """A DAG that comes or goes."""
    tasks, edges = list(graph.tasks), list(graph.edges)
    return Delta(tasks_added=tasks, edges_added=edges) if is_added else Delta(tasks_removed=tasks, edges_removed=edges)


def _effective(arguments: Arguments, name: str, twin: Arguments) -> Val:
    """A default that is not known exactly is "not set". Only a version that sets a rare argument has its default."""
    if name in arguments.written or arguments.is_open:
        return arguments.get(name)
    source = arguments if name in arguments.defaults else twin
    return source.defaults[name] if _is_exact(source, name) else Absent()


def _is_exact(arguments: Arguments, name: str) -> bool:
    return not isinstance(arguments.defaults.get(name, Unknown()), (Unknown, OneOf))


def _missing_from(graph: Graph, other: Graph) -> dict[str, bool]:
    """The other's tasks that this graph does not show, each with whether only the other surely has it."""
    patterns = [task.pattern for task in graph.tasks.values() if task.pattern]

    def is_sure(task: Node) -> bool:
        if graph.may_hide_tasks or task.pattern or task.condition:
            return False
        return not any(may_match(pattern, task.name) for pattern in patterns)

    return {name: is_sure(task) for name, task in other.tasks.items() if name not in graph.tasks}


def _edges_missing_from(graph: Graph, other: Graph, missing_tasks: dict[str, bool]) -> dict[Edge, bool]:
    def is_sure(edge: Edge) -> bool:
        if other.edges[edge] or any(other.tasks[end].pattern for end in edge):
            return False
        if any(missing_tasks.get(end) for end in edge):
            return True
        return not graph.may_hide_edges and not any(end in missing_tasks for end in edge)

    return {edge: is_sure(edge) for edge in other.edges if edge not in graph.edges}


def _templates(old: Node, new: Node) -> Iterator[TemplateChange]:
    """A file that only moved is no change. If there are more or fewer, what names them has changed."""
    paths, contents = {each.path for each in old.templates}, {each.digest for each in old.templates}
    for path, digest in new.templates:
        if digest not in contents and (path in paths or len(old.templates) == len(new.templates)):
            yield TemplateChange(new.name, path)


def _condition(task: str | None, old: str, new: str) -> Iterator[tuple[ArgumentChange, bool]]:
    """Its wording changes with any renaming, so only its coming or going counts."""
    if bool(old) != bool(new):
        before, after = (Unknown(f"if {text}") if text else True for text in (old, new))
        yield ArgumentChange(task, "exists", before, after), False


def _group(graph: Graph, task: Node) -> Val:
    return None if task.group is None else graph.groups[task.group].name


def _mean_the_same(name: str, old: Val, new: Val) -> bool:
    if not (isinstance(old, str) and isinstance(new, str)):
        return False
    if name == "schedule":
        return PRESETS.get(old, old).split() == PRESETS.get(new, new).split()
    # These are often a docstring, whose white space is a formatter's to change.
    return (name == "description" or name.partition("_")[0] == "doc") and old.split() == new.split()
