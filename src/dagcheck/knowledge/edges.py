"""Dependencies: `>>`, `set_upstream`, `chain` and their kin."""

from __future__ import annotations

from itertools import pairwise

from dagcheck.evaluate.containers import iterate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Call, Either, Items, List, Unknown, Value, core, escape, marks_of, options
from dagcheck.knowledge.objects import METHODS, DagValue, GroupValue, Node, Output, TaskValue, host_of
from dagcheck.model import Edge, Fact, Span


class Label(Node):
    """An edge's label, which passes a dependency through from one side to the other."""

    def __init__(self) -> None:
        self.before: list[Value] = []
        self.after: list[Value] = []


def shift(m: Machine, rightwards: bool, left: Value, right: Value, span: Span) -> Value:
    if type(left) is List and type(right) is List:
        advice = "use `cross_downstream(first, second)`, or `chain` to pair them"
        m.note(Fact("rejected", "Python cannot link a list to a list with `>>` or `<<`", m.moment(span), advice))
    elif any(isinstance(core(option), (Node, List, tuple)) for side in (left, right) for option in options(side)):
        link(m, *((left, right) if rightwards else (right, left)), span)
    else:
        host_of(m).lose_dag()
        return Unknown(marks_of(left, right)) if not isinstance(right, Unknown) else right
    return right


def link(m: Machine, before: Value, after: Value, span: Span) -> None:
    if host_of(m).is_task_time:
        return
    sources, targets = _nodes(m, before, span), _nodes(m, after, span)
    is_sure = not (sources.is_loose or targets.is_loose)
    m.spend(len(sources) * len(targets) >> 2)
    for source in sources:
        for target in targets:
            _link_nodes(m, source, target, is_sure, span)


def _nodes(m: Machine, value: Value, span: Span) -> Items:
    nodes = Items()
    for option in options(value):
        option = core(option)
        for item in iterate(m, option, span) if isinstance(option, (List, tuple)) else (option,):
            nodes.extend(core(inner) for inner in options(item) if inner is not None)
            nodes.is_loose |= type(item) is Either
        nodes.is_loose |= isinstance(option, List) and option.data.is_loose
    nodes.is_loose |= type(value) is Either
    return nodes


def _link_nodes(m: Machine, source: Value, target: Value, is_sure: bool, span: Span) -> None:
    if type(target) is Label:
        target.before.append(source if is_sure else UNKNOWN)
        link(m, target.before[-1], tuple(target.after), span)
        return
    if type(source) is Label:
        source.after.append(target if is_sure else UNKNOWN)
        link(m, tuple(source.before), source.after[-1], span)
        return
    upstream = source.ends(m, last=True) if isinstance(source, Node) else None
    downstream = target.ends(m, last=False) if isinstance(target, Node) else None
    if upstream is None or downstream is None or not is_sure:
        _lose(m, source, target)
        return
    m.spend(len(upstream) * len(downstream) >> 2)
    for first in upstream:
        for second in downstream:
            _add_edge(m, first, second, span)


def _lose(m: Machine, *nodes: Value) -> None:
    """There may be edges here that we cannot name."""
    host_of(m).lose_dag()
    for node in nodes:
        if dag := getattr(node.task if type(node) is Output else node, "dag", None):
            dag.model.is_complete = False


def _add_edge(m: Machine, first: TaskValue, second: TaskValue, span: Span) -> None:
    dag = first.dag or second.dag
    if dag is None:
        return
    for task in (first, second):
        if task.dag is None:
            task.join_dag(m, dag)
    if first.dag is not second.dag:
        return
    for (mark, index), (other_mark, other_index) in zip(first.rounds, second.rounds, strict=False):
        if mark is other_mark and index != other_index:
            m.note(Fact("unstable", mark.subject, mark.site, "the order of tasks"))
            dag.model.is_complete = False
            return
    first.downstream[second] = second.upstream[first] = None
    dag.guards.add(m.guard)
    dag.model.edges.append(Edge(first.model, second.model, m.site(span)))


def _steps(m: Machine, call: Call) -> Items | None:
    steps = call.positional()
    if steps.shuffle:
        m.note(Fact("unstable", steps.shuffle.subject, steps.shuffle.site, "the order of tasks"))
    if steps.is_loose or steps.shuffle:
        _lose(m, *(node for step in steps for node in _nodes(m, step, call.span)))
        return None
    return steps


def chain(m: Machine, call: Call) -> None:
    for before, after in pairwise(_steps(m, call) or ()):
        if not (isinstance(before, (List, tuple)) and isinstance(after, (List, tuple))):
            link(m, before, after, call.span)
            continue
        sources, targets = iterate(m, before, call.span), iterate(m, after, call.span)
        if any(side.is_loose or side.shuffle for side in (sources, targets)):
            _lose(m, *sources, *targets)
        elif len(sources) != len(targets):
            message = f"`chain` cannot pair a list of {len(sources)} tasks with a list of {len(targets)}"
            m.note(Fact("rejected", message, m.moment(call.span), "use `chain_linear` to link each to each"))
        else:
            for source, target in zip(sources, targets, strict=True):
                link(m, source, target, call.span)


def chain_linear(m: Machine, call: Call) -> None:
    for before, after in pairwise(_steps(m, call) or ()):
        link(m, before, after, call.span)


def cross_downstream(m: Machine, call: Call) -> None:
    link(m, call.get(0, "from_tasks"), call.get(1, "to_tasks"), call.span)


def _other(call: Call) -> Value:
    return call.get(0, "task_or_task_list")


def _as_teardown(m: Machine, node: Value, call: Call) -> Value:
    _lose(m, node)  # a group's last tasks leave its teardowns out
    link(m, call.kwargs.get("setups"), node, call.span)
    return node


def _combined(m: Machine, output: Value, call: Call) -> Value:
    escape([output, *call.args])
    return output


def _set_dependency(m: Machine, dag: DagValue, call: Call) -> None:
    ids = call.get(0, "upstream_task_id"), call.get(1, "downstream_task_id")
    link(m, dag.find_task(m, ids[0]), dag.find_task(m, ids[1]), call.span)


for _kind in (TaskValue, Output, GroupValue):
    METHODS[_kind, "set_downstream"] = lambda m, node, call: link(m, node, _other(call), call.span)
    METHODS[_kind, "set_upstream"] = lambda m, node, call: link(m, _other(call), node, call.span)
for _kind in (TaskValue, Output):
    METHODS[_kind, "as_setup"] = lambda m, node, call: node
    METHODS[_kind, "as_teardown"] = _as_teardown
    METHODS[_kind, "__enter__"] = _as_teardown
METHODS[Output, "map"] = lambda m, output, call: output
METHODS[Output, "zip"] = METHODS[Output, "concat"] = _combined
METHODS[DagValue, "set_dependency"] = _set_dependency
