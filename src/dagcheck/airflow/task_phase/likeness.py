"""Telling that a `@task` call repeats an earlier one. A factory makes thousands that differ only in their constants."""

from __future__ import annotations

from collections.abc import Hashable

from dagcheck.airflow.objects.nodes import Output, TaskValue
from dagcheck.airflow.task_phase.callables import rendered
from dagcheck.airflow.task_phase.outlines import Outline, Outliner
from dagcheck.catalogue.secrets import literal_secret
from dagcheck.evaluate.values import Dict, Either, Function, Instance, List, Value

_HAVE_NO_OUTLINE = frozenset((Output, List, tuple, int, bool, type(None)))


class Likenesses:
    """For the tasks of one DAG file, whose import is done."""

    def __init__(self) -> None:
        self._outliner = Outliner(keeps_constants=False)
        self._objects: dict[Instance, int] = {}  # the number of each one's outline, which is long
        self._numbers: dict[Outline, int] = {}

    def of(self, task: TaskValue) -> Hashable:
        """Equal for calls that give one function arguments of the same outlines. None unless it is a plain call."""
        function = task.function
        if type(function) is not Function or function.data or (arguments := _arguments(task, function)) is None:
            return None
        count, named = arguments
        likeness = [task.operator.name, self._outliner.of_function(function), count, len(named)]
        for name, value in (*named, *function.defaults.items()):
            likeness += name, None if type(value) in _HAVE_NO_OUTLINE else self._of_argument(task, name, value)
        return tuple(likeness)

    def _of_argument(self, task: TaskValue, name: Value, value: Value) -> Hashable:
        """A credential, and one of several values, is like nothing but itself."""
        if type(value) is Instance:
            if value not in self._objects:
                self._objects[value] = self._numbers.setdefault(self._outliner.of(value), len(self._numbers))
            return Instance, self._objects[value]
        if type(value := rendered(task, value)) is str:
            return value if literal_secret(str(name), value) else None
        return value if type(value) is Either else self._outliner.of(value)


def _arguments(task: TaskValue, function: Function) -> tuple[int, list[tuple[Value, Value]]] | None:
    """How many go by position, and all with their names. None if there is more to the task than these."""
    settings, _, is_open = task.settings.arguments
    if is_open or task.mapped or task.keys_taken or task.touched or task.assigned:
        return None
    args: Value = settings.get("op_args")
    keywords: Value = settings.get("op_kwargs")
    if keywords is not None and (type(keywords) is not Dict or keywords.data.is_exposed):
        return None
    named = [*keywords.data.items()] if keywords else []
    if args is None:
        return 0, named
    names = function.code.signature.positional
    if type(args) is not List or args.data.is_loose or args.data.is_exposed or len(args.data) > len(names):
        return None
    return len(args.data), [*zip(names, args.data), *named]  # noqa: B905  (defaults fill the rest)
