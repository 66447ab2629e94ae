"""The part of a DAG that changed, as a Mermaid flowchart."""

from __future__ import annotations

from dagcheck.graph.dag_changes import DagChange
from dagcheck.graph.render.dags_mermaid import boxes, shape
from dagcheck.graph.render.mermaid import Chart
from dagcheck.report.wording import counted

MAX_TASKS = 40  # more cannot be read at the width of a page
_SIGNS = {"added": "+ ", "removed": "- ", "changed": "~ ", "": ""}  # for those who do not see the colours


def chart(change: DagChange) -> Chart:
    """The tasks that come or go, and the ends of the edges that do."""
    new, delta = change.graph, change.delta
    old = change.old or new
    styles: dict[str | None, str] = {
        **{each.task: "changed" for each in delta.arguments},
        **{each.task: "changed" for each in delta.templates},
        **dict.fromkeys(delta.tasks_added, "added"),
        **dict.fromkeys(delta.tasks_removed, "removed"),
    }
    ends = (end for edge in (*delta.edges_removed, *delta.edges_added) for end in edge)
    names = list(dict.fromkeys((*ends, *delta.tasks_removed, *delta.tasks_added)))
    drawn = Chart()
    for name in names[:MAX_TASKS]:
        graph = new if name in new.tasks else old
        task, style = graph.tasks[name], styles.get(name, "")
        frames = boxes(graph, graph.groups_around(task), owner=())
        drawn.node(name, [_SIGNS[style] + name], shape(task), frames, style)
    if len(names) > MAX_TASKS:
        drawn.node(("more",), [f"and {counted(len(names) - MAX_TASKS, 'more task')}"], "task", style="unsure")
    for edges, style in (delta.edges_removed, "removed"), (delta.edges_added, "added"), (new.edges, ""):
        for first, then in edges:
            if first in drawn and then in drawn:
                drawn.edge(first, then, style)
    return drawn
