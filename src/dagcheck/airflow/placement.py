"""Which DAG and group a new task or group joins, and the `default_args` that it gets there."""

from __future__ import annotations

from typing import NamedTuple

from dagcheck.airflow.objects import DagValue, GroupValue, as_dict, host_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import present
from dagcheck.evaluate.values import REST, UNKNOWN, Either, Value, core
from dagcheck.model import Arguments, Span


class Placement(NamedTuple):
    dag: Value  # None if there is none, and opaque if it is not known
    group: GroupValue | None  # the root group if there is no other; None unless the DAG is known
    defaults: Arguments


def surroundings(m: Machine, dag: Value, group: Value) -> tuple[Value, GroupValue | None]:
    """The DAG and the group, given those that were asked for by name."""
    host, dag, group = host_of(m), core(present(dag, None)), core(present(group, None))
    if host.open_dags and type(dag) is Either and None in dag.options:
        dag = UNKNOWN
    elif host.open_dags and dag is None:
        dag = host.open_dags[-1]
    if host.open_groups and group is None:
        group = host.open_groups[-1]
    if type(dag) is Either or (group is None and type(dag) is not DagValue):
        return dag, None
    if group is None or (type(group) is GroupValue and dag and group.dag is dag):
        return dag, group or dag.root
    # A group without its DAG, or with another, is treated differently by each release.
    for part in (dag, group):
        if isinstance(part, (DagValue, GroupValue)):
            part.blur()
    return UNKNOWN, None


def place_task(m: Machine, call: Call) -> Placement:
    dag, group = surroundings(m, call.kwargs.get("dag"), call.kwargs.get("task_group"))
    if dag is None and call.is_open:
        dag = UNKNOWN
    if dag is not None and group is None:
        return Placement(dag, None, Arguments({}, {}, is_open=True))
    layers = [dag.root.default_args, group.default_args] if group else []
    if "default_args" in call.kwargs:
        layers.append(as_dict(m, call.kwargs["default_args"], call.span))
    values: dict[Value, Value] = {}
    spans: dict[str, Span] = {}
    for layer in layers:
        if not layer.data:
            continue
        if REST in layer.data:
            values = dict.fromkeys(values, UNKNOWN)
        values.update(layer.data)
        spans.update(layer.data.spans)
    return Placement(dag, group, Arguments(values, spans, REST in values))
