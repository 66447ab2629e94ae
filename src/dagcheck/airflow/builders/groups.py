"""`TaskGroup` and `@task_group`."""

from __future__ import annotations

from dagcheck.airflow.builders.arguments import inspect_dag_argument
from dagcheck.airflow.builders.decorators import Decorated, decorator
from dagcheck.airflow.builders.edges import combined, link
from dagcheck.airflow.builders.placement import as_dict, surroundings
from dagcheck.airflow.objects.nodes import METHODS, DagValue, GroupValue, known_text
from dagcheck.airflow.state import building, state_of
from dagcheck.airflow.validation.building import check_group
from dagcheck.airflow.validation.taskflow import check_mapping
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.comparison import truth
from dagcheck.evaluate.containers import update
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Either, Function, List, Value, core
from dagcheck.snapshot.sites import Site

_POSITIONAL_IN_2 = ("group_id", "prefix_group_id", "parent_group", "dag", "default_args")
_POSITIONAL_IN_3 = ("group_id", "group_display_name", *_POSITIONAL_IN_2[1:])


def make_group(m: Machine, call: Call, site: Site | None = None) -> Value:
    state, site = building(m), site or m.site(call.span)
    majors, given = state.library.majors, _by_name(m, call) if call.args else call
    named_parent = core(given.kwargs.get("parent_group")) or next(reversed(state.open_groups), None)
    dag, parent = surroundings(m, given.kwargs.get("dag") or getattr(named_parent, "dag", None), named_parent)
    if type(dag) is Either:
        return m.each(dag, lambda option: make_group(m, Call(call.span, [], {"dag": option}).over(given), site))
    inherits = state.library.airflow.newest >= (2, 6)  # before 2.6.3, a group passed on nothing to those inside it
    defaults = as_dict(m, parent.default_args if parent and parent.parent and inherits else None, call.span)
    if (own := given.get(0, "default_args")) is not None:
        inspect_dag_argument(m, "default_args", own, site.span)
        update(m, defaults, as_dict(m, own, call.span), call.span)
    is_prefix = truth(m, given.get(0, "prefix_group_id", True))
    if parent is None:
        if dag is None and not (given.is_open or state.is_lost or state.has_entered_unknown):
            exception = "AirflowException" if 2 in majors else "RuntimeError"
            help = "make it inside `with DAG(...)`, or pass `dag=` to it"
            m.fail(exception, site.span, "Airflow cannot make a task group outside a DAG", help)
        state.lose_dag("a group is made for a DAG that is not known")
        return GroupValue(None, None, site, defaults, is_prefix)
    label = known_text(given.get(0, "group_id"))
    is_checked = is_prefix or majors == {3}  # Airflow 2 allows any id that is not a prefix
    check_group(m, given, site, bool(is_checked))
    renames = truth(m, given.get(0, "add_suffix_on_collision", False))
    group_id = _group_id(m, dag, parent, label, renames) if label else None
    if label and label != group_id and renames is False and majors == {2} and dag.all_ids.has(label, m.guard):
        dag.take_id(m, label, site)  # Airflow 2 refuses it, though the whole id is free
    elif group_id:
        dag.take_id(m, group_id, site)
    group = GroupValue(dag, parent, site, defaults, is_prefix)
    group.group_id, group.label, group.id_span = group_id, label if is_checked else None, call.spans.get("group_id")
    dag.groups.append(group)
    dag.record(m, group)
    parent.children.append(group)
    return group


def _by_name(m: Machine, call: Call) -> Call:
    majors = state_of(m).library.majors
    names = ("group_id",) if len(majors) > 1 else _POSITIONAL_IN_2 if 2 in majors else _POSITIONAL_IN_3
    positional = Call(call.span, [], dict(zip(names, call.args, strict=False)), is_open=len(call.args) > len(names))
    return positional.over(call.with_args([]))


def _group_id(m: Machine, dag: DagValue, parent: GroupValue, label: str, renames: bool | None) -> str | None:
    """Airflow 2 looks for the bare label among the ids in use, and Airflow 3 for the whole id.

    Both number a new name by the bare label alone, so a group that repeats within another may still clash.
    """
    whole = parent.child_id(label)
    if renames is False or whole is None:
        return whole
    is_taken = {dag.all_ids.has(label if major == 2 else whole, m.guard) for major in state_of(m).library.majors}
    if is_taken == {False}:
        return whole
    if is_taken == {True} and renames and dag.all_ids.has(label, m.guard) is not None:
        return parent.child_id(dag.all_ids.renamed(label, m.guard))
    return None


def _enter(m: Machine, group: GroupValue, call: Call) -> GroupValue:
    state_of(m).open_groups.append(group)
    return group


def _exit(m: Machine, group: GroupValue, call: Call) -> None:
    del state_of(m).open_groups[-1:]


METHODS[GroupValue, "__enter__"] = _enter
METHODS[GroupValue, "__exit__"] = _exit
METHODS[GroupValue, "child_id"] = lambda m, group, call: group.child_id(known_text(call.get(0))) or UNKNOWN
METHODS[GroupValue, "get_roots"] = lambda m, group, call: group.get(m, "roots", call.span)
METHODS[GroupValue, "get_leaves"] = lambda m, group, call: group.get(m, "leaves", call.span)


class GroupFunction(Decorated):
    def checked(self, m: Machine, method: str, call: Call) -> Call:
        if method != "expand_kwargs":
            check_mapping(m, self.function, method, call, has_context=False)
        return super().checked(m, method, call)

    def build(self, m: Machine, call: Call, mapped: Call | None) -> Value:
        span = (mapped or call).span
        settings = self.named_settings("group_id", span)
        settings.kwargs["add_suffix_on_collision"] = True
        return m.each(make_group(m, settings), lambda group: self._fill(m, group, call, mapped))

    def _fill(self, m: Machine, group: GroupValue, call: Call, mapped: Call | None) -> Value:
        inputs = None
        if mapped:
            group.is_mapped = True
            inputs, call = self._mapped_arguments(m, call, mapped)
        _enter(m, group, call)
        try:
            result = call_value(m, self.function, call)
        finally:
            _exit(m, group, call)
        if inputs:
            link(m, inputs, group, call.span)
        return group if result is None else result

    def _mapped_arguments(self, m: Machine, fixed: Call, mapped: Call) -> tuple[Value, Call]:
        """Each mapped parameter stands for all the outputs that the group is mapped over."""
        if not mapped.args:
            sources, names = list(mapped.kwargs.values()), list(mapped.kwargs)
        else:  # expand_kwargs
            sources = iterate(m, rows, mapped.span) if type(rows := mapped.args[0]) is List else [rows]
            keywords = self.function.code.signature.keywords if type(self.function) is Function else ()
            names = [name for name in keywords if name not in fixed.kwargs]
        inputs = combined(sources)
        return inputs, Call(mapped.span, [], dict.fromkeys(names, inputs), is_open=mapped.is_open).over(fixed)


task_group = decorator(lambda m, function, given: GroupFunction(function, given))
