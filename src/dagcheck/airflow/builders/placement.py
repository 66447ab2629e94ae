"""Which DAG and group a new task or group joins, and the `default_args` that it gets there."""

from __future__ import annotations

from dagcheck.airflow.objects.nodes import DagValue, GroupValue, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.containers import update
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join, present
from dagcheck.evaluate.values import REST, UNKNOWN, Dict, Either, Value, core
from dagcheck.records import NamedTuple
from dagcheck.snapshot.sites import Span
from dagcheck.snapshot.values import Map

_NO_DEFAULTS = Map()


class Placement(NamedTuple):
    dag: Value  # None if there is none, and opaque if it is not known
    group: GroupValue | None  # the root group if there is no other; None unless the DAG is known
    defaults: Map

    @property
    def sure_defaults(self) -> Map | None:
        """Without a DAG that we know, there may be `default_args` that we do not."""
        return self.defaults if type(self.dag) is DagValue and not self.dag.is_foreign else None


def as_dict(m: Machine, value: Value, span: Span) -> Dict:
    """A copy of a mapping that may be None."""
    result = m.new_dict({})
    if type(value) is Dict and not (value.data or value.data.is_exposed):
        return result
    if type(value) is Either:
        value = join(*(m.new_dict({}) if option is None else option for option in value.options))
    if value is not None:
        update(m, result, value, span)
    return result


def adopt(m: Machine, task: TaskValue, dag: DagValue) -> None:
    """Join a DAG after being made without one. Inside a group, Airflow would give the task two different ids."""
    if task.is_adrift or state_of(m).open_groups:
        dag.blur("a task joins it from a place that is not known")
    elif not task.dag:
        task.site = task.site._replace(guard=task.site.guard | m.guard)
        task.join(m, dag, dag.root)


def surroundings(m: Machine, dag: Value, group: Value) -> tuple[Value, GroupValue | None]:
    """The DAG and the group, given those that were asked for by name."""
    state = state_of(m)
    if dag is not None or group is not None:
        dag, group = core(present(dag, None)), core(present(group, None))
    if state.open_dags and type(dag) is Either and None in dag.options:
        dag = UNKNOWN
    elif state.open_dags and dag is None:
        dag = state.open_dags[-1]
    if state.open_groups and group is None:
        group = state.open_groups[-1]
    if type(dag) is Either or (group is None and type(dag) is not DagValue):
        return dag, None
    if group is None or (type(group) is GroupValue and dag and group.dag is dag):
        return dag, group or dag.root
    # A group without its DAG, or with another, is treated differently by each release.
    for part in (dag, group):
        if isinstance(part, (DagValue, GroupValue)):
            part.blur("a task or group is put in a group of another DAG, or of none")
    return UNKNOWN, None


def place_task(m: Machine, call: Call) -> Placement:
    dag, group = surroundings(m, call.kwargs.get("dag"), call.kwargs.get("task_group"))
    if dag is None and call.is_open:
        dag = UNKNOWN
    if dag is not None and group is None:
        return Placement(dag, None, Map(is_open=True))
    layers = [dag.root.default_args, group.default_args] if group else []
    if "default_args" in call.kwargs:
        layers.append(as_dict(m, call.kwargs["default_args"], call.span))
    defaults = _NO_DEFAULTS
    for layer in layers:
        if layer.data:
            earlier = dict.fromkeys(defaults.values, UNKNOWN) if REST in layer.data else defaults.values
            values = {**earlier, **layer.data}
            defaults = Map(values, {**defaults.spans, **layer.data.spans}, REST in values)
    return Placement(dag, group, defaults)
