"""The changes to arguments in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dagcheck.graph.dag_changes import DagChange
from dagcheck.graph.masking import STARS
from dagcheck.graph.notation import NOT_SET
from dagcheck.graph.render.edits import Edit, edits
from dagcheck.graph.render.phrases import CODE, Entry, Phrases, backfill, joined
from dagcheck.report.context import Context
from dagcheck.report.terminal import Line

TIMING = ("schedule", "catchup", "start_date", "end_date", "max_active_runs", "is_paused_upon_creation")
MIN_TOGETHER = 3
_UNSET = (NOT_SET, "None")


def argument_entries(changes: Sequence[DagChange], context: Context) -> tuple[list[Entry], list[Entry]]:
    """Those to when DAGs run, and the rest."""
    pairs = [(change.graph, each) for change in changes for each in change.delta.arguments]
    timing, others = (
        edits(
            (pair for pair in pairs if (pair[1].task is None and pair[1].name in TIMING) == wanted),
            context.verbose,
        )
        for wanted in (True, False)
    )
    phrases = Phrases(context)
    timing.sort(key=lambda edit: (edit.label, edit.after) != ("catchup", "True"))
    return [_entry(edit, phrases) for edit in timing], list(_together(others, phrases, context.verbose))


def _together(every: Sequence[Edit], phrases: Phrases, in_full: bool) -> Iterator[Entry]:
    """Several edits to the same tasks name them once."""
    by_reach: dict[tuple[tuple[int, str | None], ...], list[Edit]] = {}
    for edit in every:
        by_reach.setdefault(tuple((id(graph), task) for graph, task in edit.uses), []).append(edit)
    for same in by_reach.values():
        if len(same) < MIN_TOGETHER:
            yield from (_entry(edit, phrases) for edit in same)
            continue
        details = list(map(_difference, same))
        if same[0].label == "operator" and not in_full:  # another class takes other arguments
            gained = [edit.label for edit in same if edit.before in _UNSET]
            lost = [edit.label for edit in same if edit.after in _UNSET]
            details = [_difference(edit) for edit in same if edit.label not in (*gained, *lost)]
            details += [
                joined(words, phrases.names(of))
                for words, of in (("now set: ", gained), ("no longer set: ", lost))
                if of
            ]
        yield Entry(joined("In ", phrases.reach(same[0].uses), ":"), phrases.shortened(details))


def _entry(edit: Edit, phrases: Phrases) -> Entry:
    graphs = [use.graph for use in edit.uses]
    risk = backfill(graphs[0], len(graphs) == 1) if edit.label == "catchup" and all(map(backfill, graphs)) else []
    return Entry(joined(_difference(edit), " in ", phrases.reach(edit.uses), risk))


def _difference(edit: Edit) -> Line:
    label, before, after = (edit.label, CODE), (edit.before, CODE), (edit.after, CODE)
    if edit.before == edit.after:
        return joined(label, ": a masked value changed" if STARS in edit.before else ": changed")
    if edit.before and edit.after:
        return joined(label, ": ", before, " → ", after)
    return joined(label, ": gains ", after) if edit.after else joined(label, ": loses ", before)
