"""The changes in words, the dangerous ones first. The terminal and Markdown both show these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dagcheck.findings import Finding
from dagcheck.graph import summary
from dagcheck.graph.changes import Changes
from dagcheck.graph.dag_changes import DagChange
from dagcheck.graph.model import Edge, Graph, Remark
from dagcheck.graph.render.argument_entries import argument_entries
from dagcheck.graph.render.phrases import CODE, Entry, Phrases, Use, backfill, joined, quoted
from dagcheck.records import NamedTuple
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line, Segment
from dagcheck.report.wording import counted

_ADDED, _REMOVED = ("+ ", "green"), ("- ", "red")


class Section(NamedTuple):
    title: str
    entries: list[Entry]
    is_dangerous: bool = False


def sections(changes: Changes, context: Context) -> list[Section]:
    words = _Wording(context)
    timing, others = argument_entries(changes.dags, context)
    errors = [finding for finding in changes.new_findings if finding.level == "error"]
    milder = [finding for finding in changes.new_findings if finding.level != "error"]
    every = [
        Section("DAGs removed or renamed", list(words.losses(changes.dags)), is_dangerous=True),
        Section("New errors", list(words.findings(errors)), is_dangerous=True),
        Section("When DAGs run", timing, is_dangerous=True),
        Section("Tasks and their order", list(words.shapes(changes.dags))),
        Section("New DAGs", list(words.arrivals(changes.dags))),
        Section("Arguments", others),
        Section("Template files", list(words.templates(changes.dags))),
        Section("May have changed (only running the code would tell)", list(words.doubts(changes.doubts))),
        Section("New warnings and notes", list(words.findings(milder))),
        Section("Findings that are gone", list(words.findings(changes.gone_findings))),
    ]
    return [section for section in every if section.entries]


def headline(changes: Changes) -> str:
    kinds = Counter(
        "renamed" if each.is_renamed else "changed" if each.old and each.new else "added" if each.new else "removed"
        for each in changes.dags
    )
    sure = {id(change.graph) for change in changes.dags}
    kinds["may have changed"] = sum(id(change.graph) not in sure for change in changes.doubts)
    order = ("removed", "renamed", "added", "changed", "may have changed")
    dags = ", ".join(f"{counted(kinds[kind], 'DAG')} {kind}" for kind in order if kinds[kind])
    parts = [dags or f"no change to the graphs or arguments of {counted(changes.dag_count, 'DAG')}"]
    parts += [counted(len(changes.new_findings), "new finding")] * bool(changes.new_findings)
    parts += [f"{counted(len(changes.gone_findings), 'finding')} gone"] * bool(changes.gone_findings)
    return f"Compared with {changes.base}: {'; '.join(parts)}."


def same_shapes(changes: Iterable[DagChange]) -> list[list[DagChange]]:
    """The DAGs whose tasks or edges change, those that change alike together, and those that lose most first."""
    alike: dict[tuple[frozenset[object], ...], list[DagChange]] = {}
    for change in changes:
        delta = change.delta
        parts = delta.tasks_removed, delta.tasks_added, delta.edges_removed, delta.edges_added
        if change.old and change.new and any(parts):
            alike.setdefault(tuple(map(frozenset, parts)), []).append(change)
    return sorted(alike.values(), key=lambda same: (not same[0].delta.tasks_removed, not same[0].delta.edges_removed))


class _Wording:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._phrases = Phrases(context)

    def losses(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        gone = [change for change in changes if not change.new]
        for cause, same in _by_cause(gone).items():
            dags = self._phrases.names(change.graph.name for change in same)
            if cause:
                yield Entry(joined("Airflow loses ", dags, ", as ", self._phrases.remark(cause)))
                continue
            for change in sorted(same, key=lambda each: not each.file_stays):
                file = self._context.path(change.graph.file), CODE
                why = joined(", though ", file, " is still there") if change.file_stays else joined(" with ", file)
                yield Entry(joined((change.graph.name, CODE), " is removed", why, self._named_by(change)))
        for change in changes:
            if change.old and change.is_renamed:
                names = (change.old.name, CODE), " is renamed to ", (change.graph.name, CODE)
                yield Entry(
                    joined(
                        *names,
                        ", which starts with no history of runs",
                        backfill(change.graph),
                        self._named_by(change),
                    )
                )

    def arrivals(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        for cause, same in _by_cause(change for change in changes if not change.old).items():
            if cause:
                yield Entry(joined(self._phrases.names(each.graph.name for each in same), " can be imported again"))
                continue
            for graph in (change.graph for change in same):
                size = counted(len(graph.tasks), "task") + " or more" * graph.may_hide_tasks
                about = " in ", (self._context.path(graph.file), CODE), f": {size}, schedule "
                condition = joined(", only if ", (graph.condition, CODE)) if graph.condition else []
                yield Entry(
                    joined((graph.name, CODE), *about, (summary.schedule(graph), CODE), condition, backfill(graph))
                )

    def shapes(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        for same in same_shapes(changes):
            old, new, delta = same[0].old, same[0].graph, same[0].delta
            assert old
            details = [
                *(_task(_REMOVED, name, old) for name in delta.tasks_removed),
                *(_task(_ADDED, name, new) for name in delta.tasks_added),
                *self._edges(_REMOVED, delta.edges_removed),
                *self._edges(_ADDED, delta.edges_added),
            ]
            sizes = {
                ("task", "removed"): delta.tasks_removed,
                ("task", "added"): delta.tasks_added,
                ("edge", "removed"): delta.edges_removed,
                ("edge", "added"): delta.edges_added,
            }
            totals = ", ".join(f"{counted(len(of), noun)} {verb}" for (noun, verb), of in sizes.items() if of)
            line = joined(
                self._phrases.names(each.graph.name for each in same), f": {totals}", " in each" * (len(same) > 1)
            )
            yield Entry(line, self._phrases.shortened([*self._because(same[0]), *details]))

    def templates(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        readers: dict[str, list[Use]] = {}
        for change in changes:
            for task, path in change.delta.templates:
                readers.setdefault(path, []).append(Use(change.graph, task))
        for path in sorted(readers):
            yield Entry(joined((self._context.path(path), CODE), " changed, for ", self._phrases.reach(readers[path])))

    def doubts(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        for words, chosen in (
            (" may be removed: ", [change for change in changes if not change.new]),
            (" may be new: ", [change for change in changes if not change.old]),
            (
                " is now only partly known: ",
                [change for change in changes if change.old and change.new and change.delta.is_empty],
            ),
        ):
            for cause, same in _by_cause(chosen).items():
                yield Entry(
                    joined(
                        self._phrases.names(each.graph.name for each in same),
                        words,
                        self._phrases.remark(cause) if cause else [],
                    )
                )
        yield from self.shapes(changes)
        yield from (entry for entries in argument_entries(changes, self._context) for entry in entries)

    def findings(self, findings: Sequence[Finding]) -> Iterator[Entry]:
        """A rule that says the same in many places is given once."""
        places: dict[tuple[str, str, str], list[str]] = {}
        for finding in findings:
            places.setdefault((finding.code, finding.rule, finding.message), []).append(
                self._context.line(finding.place)
            )
        for (code, rule, message), same in places.items():
            yield Entry(joined(self._phrases.names(same), f" {code} {rule}: ", quoted(message)))

    def _edges(self, sign: Segment, edges: Sequence[Edge]) -> Iterator[Line]:
        downstream: dict[str, list[str]] = {}
        for first, then in edges:
            downstream.setdefault(first, []).append(then)
        upstream: dict[tuple[str, ...], list[str]] = {}
        for first, thens in downstream.items():
            upstream.setdefault(tuple(thens), []).append(first)
        return (
            joined(sign, self._phrases.names(firsts), " → ", self._phrases.names(thens))
            for thens, firsts in upstream.items()
        )

    def _named_by(self, change: DagChange) -> Line:
        return (
            joined(("; a trigger or sensor still names it in ", "yellow"), self._phrases.names(change.named_by))
            if change.named_by
            else []
        )

    def _because(self, change: DagChange) -> list[Line]:
        return (
            [joined("unsure because ", self._phrases.remark(change.cause))]
            if change.cause and not change.is_sure
            else []
        )


def _by_cause(changes: Iterable[DagChange]) -> dict[Remark | None, list[DagChange]]:
    """One cause in many places, such as a renamed helper that each file imports, is given by the first of them."""
    causes: dict[str | None, list[DagChange]] = {}
    for change in sorted(changes, key=lambda each: each.cause is None):
        causes.setdefault(change.cause.text if change.cause else None, []).append(change)
    return {same[0].cause: same for same in causes.values()}


def _task(sign: Segment, name: str, graph: Graph) -> Line:
    task = graph.tasks[name]
    traits = "".join(f", {trait}" for trait in summary.traits(task, graph))
    return joined(sign, "task ", (name, CODE), " (", (task.operator, CODE), quoted(traits), ")")
