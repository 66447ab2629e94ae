"""Dependencies: `>>`, `set_upstream`, `chain` and their kin."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import pairwise

from dagcheck.airflow.builders.decorators import Decorated
from dagcheck.airflow.builders.placement import adopt
from dagcheck.airflow.objects.nodes import METHODS, DagValue, GroupValue, Node, Output, TaskValue
from dagcheck.airflow.state import reject, state_of
from dagcheck.airflow.validation.building import refuse_without_base
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.contents import escape, marks_of
from dagcheck.evaluate.describing import advice, describe, tolerance
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import look_up
from dagcheck.evaluate.uncertainty import join, options
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    UNKNOWN,
    Bound,
    Class,
    Dict,
    Either,
    Function,
    Items,
    Iterator,
    List,
    Set,
    Unknown,
    Value,
    core,
    is_view,
)
from dagcheck.snapshot.dags import Edge
from dagcheck.snapshot.events import Unstable
from dagcheck.snapshot.sites import Span

_LINKABLE = "link tasks, groups or lists of them"
_UNKNOWN_END = "one end of a dependency is not known"


class Label(Node):
    """An edge's label, which passes a dependency through from one side to the other."""

    def __init__(self) -> None:
        self.before: list[Value] = []
        self.after: list[Value] = []

    def attach(self, m: Machine, side: Value, is_before: bool, span: Span) -> None:
        mine, waiting = (self.before, self.after) if is_before else (self.after, self.before)
        nodes = _possible_nodes(m, side, span)
        if nodes.is_loose:  # even the same task may be in another group in each arm
            side = m.new_list(nodes)
        if not waiting and not _is_sequence(side):  # a lone group or output hands over its tasks
            ends = _ends(m, nodes, last=is_before)
            mine += _doubtful(nodes) if ends is None else ends
            return
        mine += _doubtful(nodes) if nodes.is_loose else nodes
        # If the label crosses the border of a group, what waits at it is replaced by the whole group around it.
        if waiting and len({_group_around(node) for node in (*mine, *waiting)}) > 1:
            waiting[:] = map(_widened, waiting)
        for node in waiting:
            link(m, *((side, node) if is_before else (node, side)), span)


def _doubtful(nodes: Items) -> list[Value]:
    return [*(join(node, UNKNOWN) for node in nodes), UNKNOWN]


def _group_around(node: Value) -> GroupValue | None:
    """None stands for the DAG itself."""
    if type(node) is Output and node.tasks:
        node = node.tasks[0]
    group = node.group if type(node) is TaskValue else node.parent if type(node) is GroupValue else None
    return group if group and group.parent else None


def _widened(node: Value) -> Value:
    return node if type(node) is Output else _group_around(node) or node


def shift(m: Machine, rightwards: bool, left: Value, right: Value, span: Span) -> Value:
    sign = ">>" if rightwards else "<<"
    if DagValue in (type(left), type(right)) and state_of(m).library.airflow.may_be_1:
        state_of(m).lose_track(m, "in Airflow 1, an arrow from a DAG puts the task into it")
    elif refuse_without_base(m, left, span) or refuse_without_base(m, right, span):
        state_of(m).lose_dag(_UNKNOWN_END)
    elif type(left) in (List, tuple) and type(right) in (List, tuple):
        help = "use `cross_downstream(first, second)`, or `chain` to pair them"
        message = f"Python cannot link a list to a list with `{sign}`"
        m.fail("TypeError", span, message, help, despite=Doubt.MUCH)
        state_of(m).lose_dag(_UNKNOWN_END, only_edges=True)
    elif _is_no_task(left) and _is_no_task(right) and type(left) is not type(right):
        message = f"`{sign}` cannot be used between {describe(left)} and {describe(right)}"
        m.fail("TypeError", span, message, _how_to_link(left, right), despite=tolerance(left, right))
    elif any(isinstance(core(option), (Node, List, tuple)) for side in (left, right) for option in options(side)):
        link(m, *((left, right) if rightwards else (right, left)), span)
    else:
        state_of(m).lose_dag(_UNKNOWN_END)
        return right if isinstance(right, Unknown) else Unknown(marks_of(left, right))
    return right


def _is_no_task(value: Value) -> bool:
    if isinstance(value, Foreign):
        return type(value) is DagValue or not (isinstance(value, Node) or value.is_iterable)
    kinds = (Function, Bound, Class, Dict)
    return (type(value) in CONSTANT_TYPES and type(value) is not int) or isinstance(value, kinds)


def _how_to_link(*values: Value) -> str:
    if any(isinstance(value, Decorated) for value in values):
        return "call it to make its task: add `()`"
    if any(map(_is_no_sequence, values)):
        return "Airflow takes only a list or a tuple here: put it in `list(...)`"
    if any(type(value) in (List, tuple) for value in values):
        return "it is inside another list: drop the outer brackets, or unpack it with `*`"
    if any(type(value) is DagValue for value in values):
        return "leave the DAG out: a task joins it through `with` or `dag=`"
    return advice(*values) if any(value is None or type(value) in (Function, Bound) for value in values) else _LINKABLE


def _refuse_strangers(m: Machine, sides: tuple[Items, Items], span: Span) -> bool:
    """Airflow looks at one side only once it has a task on the other."""
    for mine, other in (sides, sides[::-1]):
        strangers = [node for node in mine if _is_no_task(node) or type(node) in (List, tuple, Iterator)]
        if state_of(m).library.airflow.may_be_1:  # which took whatever has items
            strangers = [node for node in strangers if not _is_no_sequence(node)]
        if strangers and not mine.is_loose and any(isinstance(node, Node) and not _is_no_task(node) for node in other):
            message = f"{describe(strangers[0])} is not a task, so it cannot have a dependency"
            m.fail("AttributeError", span, message, _how_to_link(strangers[0]), despite=tolerance(strangers[0]))
            return True
    return False


def link(m: Machine, before: Value, after: Value, span: Span) -> None:
    if state_of(m).is_task_time:
        return
    if (first := _lone_task(before)) and (second := _lone_task(after)):  # by far the most common
        _add_edge(m, first, second, span)
        return
    if type(after) is Label:
        after.attach(m, before, True, span)
        return
    if type(before) is Label:
        before.attach(m, after, False, span)
        return
    sources, targets = _nodes(m, before, span), _nodes(m, after, span)
    if _refuse_strangers(m, (sources, targets), span):
        lose(m, *sources, *targets)
        return
    if any(type(node) is Label for node in (*sources, *targets)) and not (sources.is_loose or targets.is_loose):
        for source in sources:
            for target in targets:
                link(m, source, target, span)
        return
    upstream, downstream = _ends(m, sources, last=True), _ends(m, targets, last=False)
    if upstream is None or downstream is None:
        lose(m, *sources, *targets)
        return
    upstream, downstream = _distinct(upstream), _distinct(downstream)
    if _share_a_group(sources, targets):
        # Airflow finds a group's ends while it links them, so each new edge changes which come next.
        upstream, downstream = (upstream, downstream) if len(upstream) * len(downstream) == 1 else ([], [])
        lose(m, *sources, *targets)
    m.spend(len(upstream) * len(downstream) >> 2)
    for first in upstream:
        for second in downstream:
            _add_edge(m, first, second, span)


def _distinct(tasks: list[TaskValue]) -> list[TaskValue]:
    return list({task.twins[0]: task for task in tasks}.values())


def _share_a_group(sources: Items, targets: Items) -> bool:
    before, after = ([node for node in nodes if type(node) is GroupValue] for nodes in (sources, targets))
    return any(one in other.lineage or other in one.lineage for one in before for other in after)


def _lone_task(value: Value) -> TaskValue | None:
    if type(value) is Output and len(value.tasks) == 1:
        return value.tasks[0]
    return value if type(value) is TaskValue else None


def _is_sequence(value: Value) -> bool:
    return all(isinstance(each, (List, tuple)) and not _is_no_sequence(each) for each in map(core, options(value)))


def _is_no_sequence(value: Value) -> bool:
    """Though it has items."""
    return type(value) in (Iterator, Set) or is_view(value)


def _nodes(m: Machine, value: Value, span: Span) -> Items:
    """What one side of a dependency holds. It is loose if which tasks it leads to depends on anything unknown."""
    nodes = _possible_nodes(m, value, span)
    if not nodes.is_loose:
        return nodes
    versions = [
        iterate(m, core(option), span) if _is_sequence(option) else Items([option]) for option in options(value)
    ]
    outlines = {None if items.is_loose else tuple(_outline(m, item) for item in items) for items in versions}
    if len(outlines) > 1 or (outline := outlines.pop()) is None or None in outline:
        return nodes
    return Items(core(options(item)[0]) for item in versions[0])


def _outline(m: Machine, value: Value) -> Hashable:
    """The first and last tasks that it has whichever of its options it is, or None."""
    outlines = set()
    for node in map(core, options(value)):
        sides = [node.ends(m, last) if isinstance(node, Node) else None for last in (False, True)]
        if not all(sides):
            return None
        outlines.add(tuple(frozenset(task.twins[0] for task in side or ()) for side in sides))
    return outlines.pop() if len(outlines) == 1 else None


def _possible_nodes(m: Machine, value: Value, span: Span) -> Items:
    if isinstance(value, Node):
        return Items([value])
    nodes = Items()
    for option in options(value):
        items = iterate(m, core(option), span) if _is_sequence(option) else Items([option])
        nodes.extend(core(node) for item in items for node in options(item))
        nodes.is_loose |= items.is_loose or any(type(item) is Either for item in (value, *items))
    return nodes


def _ends(m: Machine, nodes: Items, last: bool) -> list[TaskValue] | None:
    tasks: list[TaskValue] = []
    for node in nodes:
        ends = node.ends(m, last) if isinstance(node, Node) else None
        # From a group with no last task, Airflow 3 may link whatever stands before it or around it.
        is_passed_over = last and not ends and type(node) is GroupValue and state_of(m).library.airflow.newest >= (3, 0)
        if ends is None or is_passed_over:
            return None
        tasks += ends
    return None if nodes.is_loose else tasks


def lose(m: Machine, *nodes: Value) -> None:
    """There may be edges here that we cannot name."""
    # What is not known may be a task that joins the DAG through this very edge.
    only_edges = not any(isinstance(node, Unknown) for node in nodes)
    reason = "a dependency is made under a condition that is not known" if only_edges else _UNKNOWN_END
    state_of(m).lose_dag(reason, only_edges)
    for node in nodes:
        if isinstance(node, Node):
            node.blur(reason, only_edges)


def _exception(m: Machine, in_airflow_3: str) -> str:
    return in_airflow_3 if state_of(m).library.airflow.oldest >= (3, 0) else "AirflowException"


def _add_edge(m: Machine, first: TaskValue, second: TaskValue, span: Span) -> None:
    if first.dag and not second.dag:
        adopt(m, second, first.dag)
    elif second.dag and not first.dag:
        adopt(m, first, second.dag)
    if not (first.dag or second.dag or first.is_adrift or second.is_adrift or state_of(m).is_lost):
        help = "make the tasks inside `with DAG(...)`, or pass `dag=` to them"
        m.fail(
            _exception(m, "ValueError"), span, "Airflow cannot link two tasks of which neither is in a DAG yet", help
        )
    if not (first.group and second.group and (dag := first.dag)):
        return
    if second.dag is not dag:
        advice = "wait for the other DAG with an `ExternalTaskSensor`, or start it with a `TriggerDagRunOperator`"
        reject(m, _exception(m, "RuntimeError"), span, "Airflow cannot link tasks of two different DAGs", advice)
        return
    if ((first.rounds or second.rounds) and _follows_set_order(m, dag, first, second)) or (
        (m.open_loops or first.open_loops or second.open_loops) and _stands_for_many(m, dag, first, second)
    ):
        dag.blur("a dependency is made in a loop whose length or order is not known", only_edges=True)
        return
    if m.guard and dag.has_edge(first, second, dag.site.guard) and not m.guard <= dag.site.guard:
        return
    for one in first.twins:
        for other in second.twins:
            _connect(m, dag, one, other, span)


def _connect(m: Machine, dag: DagValue, first: TaskValue, second: TaskValue, span: Span) -> None:
    assert first.group
    assert second.group
    if not dag.has_edge(first, second, m.guard):
        first.downstream[second], second.upstream[first] = m.guard, None
    innermost = first.group
    while innermost not in second.group.lineage and innermost.parent:
        innermost = innermost.parent
    innermost.note_change(m, first, second)
    dag.edges.append(Edge(first.number, second.number, m.site(span)))


def _follows_set_order(m: Machine, dag: DagValue, first: TaskValue, second: TaskValue) -> bool:
    """Once two rounds of a loop over a set are linked, any of its tasks may be the first or the last."""

    def is_unordered(task: TaskValue) -> bool:
        return any(mark in dag.unordered for mark, _ in task.rounds)

    for (mark, index), (other_mark, other_index) in zip(first.rounds, second.rounds, strict=False):
        if mark is other_mark and index != other_index and mark not in dag.unordered:
            m.note(Unstable(mark.subject, "the order of tasks", mark.site))
            dag.unordered.add(mark)
            doubtful = {task.number for task in dag.root.members if is_unordered(task)}
            dag.edges = [edge for edge in dag.edges if doubtful.isdisjoint((edge.upstream, edge.downstream))]
    return is_unordered(first) or is_unordered(second)


def _stands_for_many(m: Machine, dag: DagValue, *tasks: TaskValue) -> bool:
    """A loop of unknown length runs once, so `tasks[i] >> tasks[i + 1]` would seem to link a task to itself."""
    is_from_past_round = any(task.open_loops > dag.open_loops and task.site.guard - m.guard for task in tasks)
    return is_from_past_round or all(task.open_loops < m.open_loops for task in tasks)


def _steps(m: Machine, call: Call) -> Sequence[Value]:
    steps = call.positional()
    if steps.shuffle:
        m.note(Unstable(steps.shuffle.subject, "the order of tasks", steps.shuffle.site))
    if steps.is_loose or steps.shuffle:
        lose(m, *(node for step in steps for node in _nodes(m, step, call.span)))
        return ()
    return steps


def chain(m: Machine, call: Call) -> None:
    for before, after in pairwise(_steps(m, call)):
        if not (_is_sequence(before) and _is_sequence(after)):
            link(m, before, after, call.span)
            continue
        sources, targets = iterate(m, before, call.span), iterate(m, after, call.span)
        if any(side.is_loose or side.shuffle for side in (sources, targets)):
            lose(m, *_nodes(m, before, call.span), *_nodes(m, after, call.span))
        elif len(sources) != len(targets):
            message = f"`chain` cannot pair a list of {len(sources)} tasks with a list of {len(targets)}"
            reject(m, _exception(m, "ValueError"), call.span, message, "use `chain_linear` to link each to each")
        else:
            for source, target in zip(sources, targets, strict=True):
                link(m, source, target, call.span)


def chain_linear(m: Machine, call: Call) -> None:
    for before, after in pairwise(_steps(m, call)):
        before = m.new_list(iterate(m, before, call.span)) if _is_no_sequence(before) else before  # it is looped over
        is_nested = type(before) is List and not before.data.is_loose and any(map(_is_sequence, before.data))
        for source in before.data if is_nested else (before,):
            link(m, source, after, call.span)


def cross_downstream(m: Machine, call: Call) -> None:
    sources = m.new_list(iterate(m, call.get(0, "from_tasks"), call.span))
    link(m, sources, call.get(1, "to_tasks"), call.span)


def combined(values: Sequence[Value]) -> Value:
    """One output that waits for the outputs among these values."""
    is_sure = not any(type(value) is Either or (isinstance(value, Unknown) and not value.marks) for value in values)
    if not is_sure or getattr(values, "is_loose", False):
        escape(values)
        return UNKNOWN
    return Output(*(task for value in values if type(value) is Output for task in value.tasks))


def tasks_of(m: Machine, value: Value, span: Span) -> list[TaskValue]:
    """The tasks that a task, a result or a list of them stands for. If they are not known, the graph is not."""
    nodes = _nodes(m, value, span)
    if (tasks := _ends(m, nodes, last=False)) is None:
        lose(m, *nodes)
    return tasks or []


def _set_dependency(m: Machine, dag: DagValue, call: Call) -> None:
    ids = call.get(0, "upstream_task_id"), call.get(1, "downstream_task_id")
    link(m, look_up(dag.by_id(m), ids[0]), look_up(dag.by_id(m), ids[1]), call.span)


def _set_relatives(is_downstream: bool, m: Machine, node: Value, call: Call) -> None:
    others = call.get(0, "task_or_task_list")
    if type(node) is TaskValue and _lone_task(others) and _lone_task(call.get(1)):
        message = f"`set_{'down' if is_downstream else 'up'}stream()` takes one task or one list, and gets two tasks"
        reject(m, "AttributeError", call.span, message, "put them in square brackets")
    link(m, *((node, others) if is_downstream else (others, node)), call.span)


for _kind in (TaskValue, Output, GroupValue, Label):
    METHODS[_kind, "set_downstream"] = partial(_set_relatives, True)
    METHODS[_kind, "set_upstream"] = partial(_set_relatives, False)
METHODS[Output, "map"] = lambda m, output, call: output
METHODS[Output, "zip"] = METHODS[Output, "concat"] = lambda m, output, call: combined(
    call.with_args([output, *call.args]).positional()
)
METHODS[DagValue, "set_dependency"] = _set_dependency
