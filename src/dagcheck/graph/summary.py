"""A DAG's main settings in a few words each."""

from __future__ import annotations

from collections import Counter
from datetime import timedelta

from dagcheck.graph.links import assets
from dagcheck.graph.masking import masked
from dagcheck.graph.model import Graph, Node
from dagcheck.graph.notation import plain
from dagcheck.snapshot.values import Absent, Seq, Val, options


def schedule(graph: Graph) -> str:
    value = masked(graph.arguments.get("schedule"), "schedule", graph.secrets)
    return " or ".join(dict.fromkeys(_schedule(option, graph) for option in options(value)))


def _schedule(value: Val, graph: Graph) -> str:
    if value is None:
        return "none"
    if isinstance(value, timedelta):
        return f"every {plain(value)}"
    names = list(assets(value, graph)) if isinstance(value, Seq) else []
    return f"on {', '.join(names)}" if names else plain(value)


def is_periodic(value: Val) -> bool:
    return isinstance(value, timedelta) or (isinstance(value, str) and value not in ("@once", "@continuous"))


def owners(graph: Graph) -> list[str]:
    """Airflow shows the owners of a DAG's tasks as its own. The commonest is first."""
    given = (masked(task.arguments.get("owner"), "owner", graph.secrets) for task in graph.tasks.values())
    names = Counter(plain(each) for one in given for each in options(one))
    return [name for name, _ in names.most_common()]


def tags(graph: Graph) -> list[str]:
    value = masked(graph.arguments.get("tags"), "tags", graph.secrets)
    given = [each for each in options(value) if each is not None and not isinstance(each, Absent)]
    return list(
        dict.fromkeys(plain(tag) for each in given for tag in (each.items if isinstance(each, Seq) else [each]))
    )


def traits(task: Node, graph: Graph) -> list[str]:
    """What changes when or how often a task runs."""
    is_in_mapped_group = any(graph.groups[group].is_mapped for group in graph.groups_around(task))
    rule = task.arguments.written.get("trigger_rule", "all_success")
    return [
        *["mapped"] * (task.is_mapped or is_in_mapped_group),
        *[task.role] * (task.role != "work"),
        *[f"trigger rule {plain(rule)}"] * (rule != "all_success"),
        *["may not exist"] * bool(task.condition),
    ]
