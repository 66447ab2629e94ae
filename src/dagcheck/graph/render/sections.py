"""The changes in words, the dangerous ones first. The terminal and Markdown both show these."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dagcheck.findings import Finding
from dagcheck.graph import summary
from dagcheck.graph.changes import Changes
from dagcheck.graph.dag_changes import DagChange
from dagcheck.graph.masking import STARS
from dagcheck.graph.model import Edge, Graph, Remark
from dagcheck.graph.notation import NOT_SET, plain
from dagcheck.graph.render.edits import Edit, Use, edits
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line, Segment
from dagcheck.report.wording import counted
from dagcheck.snapshot.values import Absent

CODE = "cyan"  # the style of whatever comes from the user's code
MAX_NAMES = 8
MAX_DETAILS = 20
MIN_TOGETHER = 3
TIMING = ("schedule", "catchup", "start_date", "end_date", "max_active_runs", "is_paused_upon_creation")
_UNSET = (NOT_SET, "None")
_ADDED, _REMOVED = ("+ ", "green"), ("- ", "red")


class Entry(NamedTuple):
    line: Line
    details: Sequence[Line] = ()


class Section(NamedTuple):
    title: str
    entries: list[Entry]
    is_dangerous: bool = False


def sections(changes: Changes, context: Context) -> list[Section]:
    words = _Wording(context)
    timing, others = words.edits(changes.dags)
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


def _line(*parts: str | Segment | Line) -> Line:
    lists = ([(part, "")] if isinstance(part, str) else part if isinstance(part, list) else [part] for part in parts)
    return [segment for segments in lists for segment in segments]


class _Wording:
    def __init__(self, context: Context) -> None:
        self._context = context

    def losses(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        gone = [change for change in changes if not change.new]
        for cause, same in _by_cause(gone).items():
            dags = self._names(change.graph.name for change in same)
            if cause:
                yield Entry(_line("Airflow loses ", dags, ", as ", self._remark(cause)))
                continue
            for change in sorted(same, key=lambda each: not each.file_stays):
                file = self._context.path(change.graph.file), CODE
                why = _line(", though ", file, " is still there") if change.file_stays else _line(" with ", file)
                yield Entry(_line((change.graph.name, CODE), " is removed", why, self._named_by(change)))
        for change in changes:
            if change.old and change.is_renamed:
                names = (change.old.name, CODE), " is renamed to ", (change.graph.name, CODE)
                yield Entry(
                    _line(
                        *names,
                        ", which starts with no history of runs",
                        _backfill(change.graph),
                        self._named_by(change),
                    )
                )

    def arrivals(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        for cause, same in _by_cause(change for change in changes if not change.old).items():
            if cause:
                yield Entry(_line(self._names(each.graph.name for each in same), " can be imported again"))
                continue
            for graph in (change.graph for change in same):
                size = counted(len(graph.tasks), "task") + " or more" * graph.may_hide_tasks
                about = " in ", (self._context.path(graph.file), CODE), f": {size}, schedule "
                condition = _line(", only if ", (graph.condition, CODE)) if graph.condition else []
                yield Entry(
                    _line((graph.name, CODE), *about, (summary.schedule(graph), CODE), condition, _backfill(graph))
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
                "task removed": delta.tasks_removed,
                "task added": delta.tasks_added,
                "edge removed": delta.edges_removed,
                "edge added": delta.edges_added,
            }
            totals = ", ".join(f"{counted(len(of), what[:4])}{what[4:]}" for what, of in sizes.items() if of)
            line = _line(self._names(each.graph.name for each in same), f": {totals}", " in each" * (len(same) > 1))
            yield Entry(line, self._shortened([*self._because(same[0]), *details]))

    def edits(self, changes: Sequence[DagChange]) -> tuple[list[Entry], list[Entry]]:
        """Those to when DAGs run, and the rest."""
        pairs = [(change.graph, each) for change in changes for each in change.delta.arguments]
        timing, others = (
            edits(
                (pair for pair in pairs if (pair[1].task is None and pair[1].name in TIMING) == wanted),
                self._context.verbose,
            )
            for wanted in (True, False)
        )
        timing.sort(key=lambda edit: (edit.label, edit.after) != ("catchup", "True"))
        return [self._edit(edit) for edit in timing], list(self._together(others))

    def templates(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        readers: dict[str, list[Use]] = {}
        for change in changes:
            for task, path in change.delta.templates:
                readers.setdefault(path, []).append(Use(change.graph, task))
        for path in sorted(readers):
            yield Entry(_line((self._context.path(path), CODE), " changed, for ", self._reach(readers[path])))

    def doubts(self, changes: Sequence[DagChange]) -> Iterator[Entry]:
        for words, chosen in (
            (" may be removed: ", [change for change in changes if not change.new]),
            (" may be new: ", [change for change in changes if not change.old]),
            (
                " can no longer be followed whole: ",
                [change for change in changes if change.old and change.new and change.delta.is_empty],
            ),
        ):
            for cause, same in _by_cause(chosen).items():
                yield Entry(
                    _line(self._names(each.graph.name for each in same), words, self._remark(cause) if cause else [])
                )
        yield from self.shapes(changes)
        yield from (entry for entries in self.edits(changes) for entry in entries)

    def findings(self, findings: Sequence[Finding]) -> Iterator[Entry]:
        """A rule that says the same in many places is given once."""
        places: dict[tuple[str, str, str], list[str]] = {}
        for finding in findings:
            places.setdefault((finding.code, finding.rule, finding.message), []).append(
                self._context.line(finding.place)
            )
        for (code, rule, message), same in places.items():
            yield Entry(_line(self._names(same), f" {code} {rule}: ", _quoted(message)))

    def _together(self, every: Sequence[Edit]) -> Iterator[Entry]:
        """Several edits to the same tasks name them once."""
        by_reach: dict[tuple[tuple[int, str | None], ...], list[Edit]] = {}
        for edit in every:
            by_reach.setdefault(tuple((id(graph), task) for graph, task in edit.uses), []).append(edit)
        for same in by_reach.values():
            if len(same) < MIN_TOGETHER:
                yield from map(self._edit, same)
                continue
            details = list(map(_difference, same))
            if same[0].label == "operator" and not self._context.verbose:  # another class takes other arguments
                gained = [edit.label for edit in same if edit.before in _UNSET]
                lost = [edit.label for edit in same if edit.after in _UNSET]
                details = [_difference(edit) for edit in same if edit.label not in (*gained, *lost)]
                details += [
                    _line(words, self._names(of))
                    for words, of in (("now set: ", gained), ("no longer set: ", lost))
                    if of
                ]
            yield Entry(_line("In ", self._reach(same[0].uses), ":"), self._shortened(details))

    def _edit(self, edit: Edit) -> Entry:
        graphs = [use.graph for use in edit.uses]
        risk = _backfill(graphs[0], len(graphs) == 1) if edit.label == "catchup" and all(map(_backfill, graphs)) else []
        return Entry(_line(_difference(edit), " in ", self._reach(edit.uses), risk))

    def _reach(self, uses: Sequence[Use]) -> Line:
        graphs = list({id(use.graph): use.graph for use in uses}.values())
        dags = self._names(graph.name for graph in graphs)
        tasks = [use.task for use in uses if use.task is not None]
        if len(graphs) > 1:
            return _line(f"{counted(len(tasks), 'task')} of " * bool(tasks), f"{len(graphs):,} DAGs: ", dags)
        if len(tasks) > 2 and len(tasks) == len(graphs[0].tasks):
            return _line(f"all {len(tasks):,} tasks of ", dags)
        return _line(dags, ", tasks " if len(tasks) > 1 else ", task ", self._names(tasks)) if tasks else dags

    def _edges(self, sign: Segment, edges: Sequence[Edge]) -> Iterator[Line]:
        downstream: dict[str, list[str]] = {}
        for first, then in edges:
            downstream.setdefault(first, []).append(then)
        upstream: dict[tuple[str, ...], list[str]] = {}
        for first, thens in downstream.items():
            upstream.setdefault(tuple(thens), []).append(first)
        return (_line(sign, self._names(firsts), " → ", self._names(thens)) for thens, firsts in upstream.items())

    def _named_by(self, change: DagChange) -> Line:
        return (
            _line(("; a trigger or sensor still names it in ", "yellow"), self._names(change.named_by))
            if change.named_by
            else []
        )

    def _because(self, change: DagChange) -> list[Line]:
        return [_line("unsure because ", self._remark(change.cause))] if change.cause and not change.is_sure else []

    def _remark(self, remark: Remark) -> Line:
        return _line(_quoted(remark.text), " (", (self._context.line(remark.place), CODE), ")")

    def _names(self, names: Iterable[str]) -> Line:
        every = list(names)
        shown = every if self._context.verbose or len(every) <= MAX_NAMES + 1 else every[:MAX_NAMES]
        line = [segment for name in shown for segment in ((", ", ""), (name, CODE))][1:]
        return _line(line, f" and {len(every) - len(shown):,} more" * (len(shown) < len(every)))

    def _shortened(self, details: list[Line]) -> list[Line]:
        if self._context.verbose or len(details) <= MAX_DETAILS + 1:
            return details
        return [
            *details[:MAX_DETAILS],
            [(f"and {len(details) - MAX_DETAILS:,} more lines, which --verbose shows", "dim")],
        ]


def _by_cause(changes: Iterable[DagChange]) -> dict[Remark | None, list[DagChange]]:
    causes: dict[Remark | None, list[DagChange]] = {}
    for change in sorted(changes, key=lambda each: each.cause is None):
        causes.setdefault(change.cause, []).append(change)
    return causes


def _difference(edit: Edit) -> Line:
    label, before, after = (edit.label, CODE), (edit.before, CODE), (edit.after, CODE)
    if edit.before == edit.after:
        return _line(label, ": a masked value changed" if STARS in edit.before else ": changed")
    if edit.before and edit.after:
        return _line(label, ": ", before, " → ", after)
    return _line(label, ": gains ", after) if edit.after else _line(label, ": loses ", before)


def _task(sign: Segment, name: str, graph: Graph) -> Line:
    task = graph.tasks[name]
    traits = "".join(f", {trait}" for trait in summary.traits(task, graph))
    return _line(sign, "task ", (name, CODE), " (", (task.operator, CODE), _quoted(traits), ")")


def _backfill(graph: Graph, with_date: bool = True) -> Line:
    schedule, start = graph.arguments.get("schedule"), graph.arguments.get("start_date")
    is_periodic = summary.is_periodic(schedule) and start is not None and not isinstance(start, Absent)
    if graph.arguments.get("catchup") is not True or not is_periodic:
        return []
    since = _line(" since ", (plain(start), CODE)) if with_date else []
    return _line(("; with catchup on, Airflow makes up the runs missed", "yellow"), since)


def _quoted(message: str) -> Line:
    """Our messages put code between backticks."""
    return [(piece, CODE if number % 2 else "") for number, piece in enumerate(message.split("`")) if piece]
