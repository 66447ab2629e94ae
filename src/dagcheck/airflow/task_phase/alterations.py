"""What a DAG file's import has changed in shared modules, and which task code can tell.

Mostly a name has got another value, as a counter or a lazy singleton does, and only code that spells the name sees it.
"""

from __future__ import annotations

from functools import cache

from dagcheck.evaluate.heap import Heap
from dagcheck.evaluate.modules import Record, resting_on
from dagcheck.evaluate.values import MISSING, Class, Descriptor, Function, Mutable, Scope, Value
from dagcheck.snapshot.events import Failure
from dagcheck.syntax import nodes

Seen = dict[tuple[Mutable, str, int], Value]  # each new value, by where it stands and by its identity
_READ_ANY_NAME = {"attrgetter", "dir", "getattr", "globals", "hasattr", "import_string", "resolve_name", "vars"}


class Alterations:
    def __init__(self, heap: Heap) -> None:
        self._rebound: Seen = {}
        self._changed: set[object] = set()  # the modules that have changed in any other way
        self._needs_touched = resting_on(heap.touched.__contains__)
        for target, before in heap.now.journal.items():
            if (names := _rebound_names(target, before)) is None:
                self._changed.add(target.born.owner)
            for name in names or ():
                self._rebound[target, name, id(target.data[name])] = target.data[name]

    def seen_by(self, code: Record) -> Seen:
        """The new values that the functions which ran may have read."""
        if not self._rebound:
            return {}
        words = frozenset[str]().union(*map(_words, code.entered))
        may_suggest = any(type(event) is Failure for event in code.events)  # a name, in place of a misspelt one
        reads_any = may_suggest or not words.isdisjoint(_READ_ANY_NAME)
        return {key: value for key, value in self._rebound.items() if reads_any or key[1] in words}

    def differ_for(self, code: Record, seen: Seen) -> bool:
        """Whether task code that saw these values would not do the same here. They may hold any module's objects."""
        if not (seen or self._rebound):
            return False
        return seen.keys() != self.seen_by(code).keys() or bool(seen and self._changed)

    def spoil(self, module: Record) -> bool:
        """One that task code imports may have read anything as it ran."""
        return module in self._changed or (module.is_of_task_time and self._needs_touched(module))


def _rebound_names(target: Mutable, before: dict[str, Value]) -> list[str] | None:
    """None if that is not all, or if Python may read one of them without its being named."""
    now = target.data
    if not (
        (type(target) is Scope and before.keys() <= now.keys())
        or (type(target) is Class and before.keys() == now.keys())
    ):
        return None
    names = [name for name, value in now.items() if before.get(name, MISSING) is not value]
    is_plain = all(type(name) is str and not name.startswith(("__", "*")) for name in names)
    return names if is_plain and not any(type(before.get(name)) in (Function, Descriptor) for name in names) else None


@cache
def _words(code: nodes.Function) -> frozenset[str]:
    named = (nodes.Name, nodes.Outer, nodes.Attribute, nodes.Alias)
    return frozenset(node.name if isinstance(node, named) else nodes.text_of(node) or "" for node in nodes.walk(code))
