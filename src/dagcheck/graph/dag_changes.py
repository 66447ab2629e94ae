"""Which DAGs came, went, were renamed or changed between two versions of some files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import filterfalse

from dagcheck.graph.compare import Comparison, Delta, whole
from dagcheck.graph.differences import Differ, may_match
from dagcheck.graph.model import DagFile, Graph, Remark
from dagcheck.graph.pairing import Pairing
from dagcheck.records import NamedTuple


class DagChange(NamedTuple):
    old: Graph | None
    new: Graph | None
    delta: Delta
    is_sure: bool = True
    cause: Remark | None = None  # of a removal: why its file fails. Of a doubt: what could not be followed
    file_stays: bool = False  # of a removal
    named_by: Sequence[str] = ()  # the DAGs that still trigger or wait for the old id, if it is gone

    @property
    def graph(self) -> Graph:
        graph = self.new or self.old
        assert graph
        return graph

    @property
    def is_renamed(self) -> bool:
        return bool(self.old and self.new and self.old.name != self.new.name)


def dag_changes(
    old: Mapping[str, DagFile],
    new: Mapping[str, DagFile],
    has_file: Callable[[str], bool],
    has_twin: Callable[[Graph], bool],
) -> list[DagChange]:
    """The files that are the same in both versions may be left out.

    `has_file` asks the new version, and `has_twin` whether a file that was left out builds a DAG of the same id.
    """
    differ = Differ()
    pairing = Pairing(_loaded(old, new), _loaded(new, old))
    pairs = [
        *pairing.by(lambda graph: (graph.file, graph.name)),
        *pairing.by(lambda graph: graph.dag_id),
        *pairing.by(lambda graph: graph.name, lambda first, _: not has_file(first.file)),
    ]
    # A duplicate that comes or goes is a finding, and leaves Airflow with the same ids.
    pairing = Pairing(*(filterfalse(has_twin, side) for side in (pairing.old, pairing.new)))
    in_old, in_new = _Cover(old, new, pairing.old), _Cover(new, old, pairing.new)
    doubts = [
        *(DagChange(it, None, whole(it, False), False, why) for it in pairing.old if (why := in_new.doubt(it))),
        *(DagChange(None, it, whole(it, True), False, why) for it in pairing.new if (why := in_old.doubt(it))),
    ]
    doubted = {id(change.graph) for change in doubts}
    pairing = Pairing(*([graph for graph in side if id(graph) not in doubted] for side in (pairing.old, pairing.new)))

    def is_copy(first: Graph, second: Graph) -> bool:
        delta = Comparison(first, second, differ).sure
        return bool(first.tasks) and len({change.task for change in delta.arguments} - {None}) * 2 <= len(first.tasks)

    pairs += [
        *pairing.by(lambda graph: (graph.file, frozenset(graph.tasks)), is_copy),
        *pairing.by(lambda graph: graph.file if _is_alone(graph, old, new) else None, _share_most_tasks),
        *pairing.by(lambda graph: frozenset(graph.tasks), lambda a, b: not has_file(a.file) and is_copy(a, b)),
    ]
    changes = [
        *(change for pair in pairs for change in _compared(*pair, differ)),
        *(DagChange(it, None, whole(it, False), True, _failure(new, it.file), has_file(it.file)) for it in pairing.old),
        *(DagChange(None, it, whole(it, True), True, _failure(old, it.file)) for it in pairing.new),
        *doubts,
    ]
    return sorted(changes, key=lambda change: (change.graph.name, change.graph.file))


def _compared(old: Graph, new: Graph, differ: Differ) -> Iterator[DagChange]:
    comparison = Comparison(old, new, differ)
    if not comparison.sure.is_empty or old.name != new.name:
        yield DagChange(old, new, comparison.sure)
    if not comparison.unsure.is_empty or (old.is_complete and new.may_hide_edges):
        yield DagChange(old, new, comparison.unsure, False, next(iter((*new.gaps, *old.gaps)), None))


def _loaded(files: Mapping[str, DagFile], other: Mapping[str, DagFile]) -> Iterator[Graph]:
    """A file that fails gives Airflow nothing. If it fails in both versions, what it means to build is compared."""
    for path, file in files.items():
        if not file.failure or (_failure(other, path) and other[path].graphs):
            yield from file.graphs


def _failure(files: Mapping[str, DagFile], path: str) -> Remark | None:
    return files[path].failure if path in files else None


class _Cover:
    """Where one version may have DAGs that we do not see under their ids."""

    def __init__(self, files: Mapping[str, DagFile], other: Mapping[str, DagFile], unpaired: list[Graph]) -> None:
        self._files, self._other = files, other
        self._unpaired = unpaired
        self._unnamed = [graph for graph in unpaired if graph.pattern]
        self._unnamed_in = {path: [each for each in file.graphs if each.pattern] for path, file in files.items()}
        # Another file can have taken a DAG over only if it has just become hard to follow.
        self._elsewhere = next(filter(None, map(self._new_doubt, files)), None)

    def _new_doubt(self, path: str) -> Remark | None:
        file, before = self._files[path], self._other.get(path, DagFile())
        return None if file.failure or before.blind_spot or not file.doubt(path) else file.doubt_since(before, path)

    def doubt(self, graph: Graph) -> Remark | None:
        """Why the other version's DAG may be in this one all the same."""
        file = self._files.get(graph.file, DagFile())
        if file.failure:
            return None
        candidates = self._unpaired if graph.pattern else [*self._unnamed, *self._unnamed_in.get(graph.file, ())]
        if twin := next((each for each in candidates if _may_be_one(graph, each)), None):
            return Remark("a DAG's id is only known when the file runs", (twin if twin.pattern else graph).place)
        return file.doubt_since(self._other[graph.file], graph.file) or self._elsewhere


def _may_be_one(first: Graph, second: Graph) -> bool:
    if first.pattern and second.pattern:
        return True
    if pattern := first.pattern or second.pattern:
        return may_match(pattern, first.dag_id or second.name)
    return False


def _is_alone(graph: Graph, *versions: Mapping[str, DagFile]) -> bool:
    return all(graph.file in files and len(files[graph.file].graphs) == 1 for files in versions)


def _share_most_tasks(old: Graph, new: Graph) -> bool:
    shared = old.tasks.keys() & new.tasks.keys()
    return len(shared) * 2 >= min(len(old.tasks), len(new.tasks)) or old.edges.keys() == new.edges.keys()
