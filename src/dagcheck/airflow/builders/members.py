"""Reading, setting and copying the attributes of DAGs, groups and tasks."""

from __future__ import annotations

from functools import partial

from dagcheck.airflow.builders.arguments import inspect_dag_argument, inspect_task_argument
from dagcheck.airflow.builders.placement import adopt, as_dict
from dagcheck.airflow.builders.results import result_of
from dagcheck.airflow.names import STOCK
from dagcheck.airflow.objects.nodes import (
    COPIERS,
    FOR_TEMPLATES,
    GETTERS,
    SETTERS,
    DagValue,
    GroupValue,
    Output,
    TaskValue,
    known_text,
    once_each,
)
from dagcheck.airflow.state import building, state_of
from dagcheck.airflow.validation.names import check_attribute
from dagcheck.api.index import TASK_GROUP
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.comparison import truth
from dagcheck.evaluate.containers import get_item, new_set
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.formatting import to_text
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import join, options, present
from dagcheck.evaluate.values import MISSING, TEXT, UNKNOWN, Dict, Items, Outside, Set, Value, core, loose
from dagcheck.snapshot import values as frozen
from dagcheck.snapshot.sites import Span
from dagcheck.templates.fields import class_of


def _written(node: DagValue | TaskValue, name: str, absent: Value) -> Value:
    value: Value = node.settings.value(name, absent)
    return UNKNOWN if value is frozen.UNKNOWN else present(value, absent)


def _of_dag(m: Machine, dag: DagValue, name: str, span: Span) -> Value:
    root = dag.root
    if name in FOR_TEMPLATES or name in ("param", "tags", "owner_links", "access_control"):
        dag.touched |= {"params" if name == "param" else name}
    if name == "dag_id":
        return dag.dag_id or TEXT
    if name == "default_args":
        return root.default_args
    if name == "task_group":
        return root
    if name == "tasks":
        dag.is_watched = True
        return m.new_list(root.items(m, span))
    if name in ("roots", "leaves"):
        return m.new_list(root.listed(m, root.outermost(m, last=name == "leaves")))
    if name in ("task_ids", "task_dict"):
        tasks = dag.by_id(m)
        return tasks if name == "task_dict" else m.new_list(iterate(m, tasks, span))
    if name in dag.assigned or name in ("description", "doc_md", "catchup", "max_active_runs"):
        return _written(dag, name, UNKNOWN)
    attribute = Outside(f"airflow.DAG().{name}")
    return m.host.read(m, attribute.unchecked() if dag.is_foreign or dag.is_found is None else attribute, span)


def _set_on_dag(m: Machine, dag: DagValue, name: str, value: Value, span: Span) -> None:
    inspect_dag_argument(m, name, value, span)
    if name == "default_args":
        dag.root.default_args = as_dict(m, dag.unless_sure(m, value), span)
    elif name in ("dag_id", "_dag_id"):
        dag.given_id = dag.unless_sure(m, value)
    else:
        dag.assign(m, name, value, span)


def _copy_dag(m: Machine, dag: DagValue) -> Value:
    """The copy's tasks are left out."""
    defaults = as_dict(m, dag.root.default_args, dag.site.span)
    twin = DagValue(
        m, dag.given_id, dag.site._replace(guard=m.guard), dag.settings.arguments, defaults, building(m).changes
    )
    twin.assigned.update(dag.assigned)
    twin.is_foreign, twin.is_found = dag.is_foreign, None
    twin.blur("it is a copy of another DAG")
    building(m).dags.append(twin)
    return twin


def _of_group(m: Machine, group: GroupValue, name: str, span: Span) -> Value:
    if name in ("roots", "leaves"):
        ends = group.ends(m, last=name == "leaves")
        return m.new_list(loose(*group.members, UNKNOWN) if ends is None else once_each(ends))
    if name in ("children", "get_child_by_label") and (children := _children(m, group)):
        return children if name == "children" else Native(partial(_child, group, children))
    if name == "task_id" and group.dag and not state_of(m).has_patched(name):
        return m.fail("AttributeError", span, "a task group has no `task_id`", "use its `group_id`", subject=name)
    if name in ("children", "get_child_by_label", "add"):
        group.blur(f"a group's `{name}` is not followed")
    known = {
        "group_id": group.group_id,
        "node_id": group.group_id,
        "dag": group.dag,
        "default_args": group.default_args,
    }
    return known.get(name) or UNKNOWN


def _set_on_group(m: Machine, group: GroupValue, name: str, value: Value, span: Span) -> None:
    if name == "task_id":
        m.host.patching(m, f"{TASK_GROUP}().{name}")


def _children(m: Machine, group: GroupValue) -> Dict | None:
    by_id = {child.task_id if isinstance(child, TaskValue) else child.group_id: child for child in group.children}
    is_sure = all(child.site.guard <= m.guard | group.site.guard for child in group.children)
    return m.new_dict(by_id) if is_sure and None not in by_id and group.has_known_tasks(m) else None


def _child(group: GroupValue, children: Dict, m: Machine, call: Call) -> Value:
    return get_item(m, children, group.child_id(known_text(call.get(0, "label"))) or TEXT, call.span)


def _relatives(m: Machine, task: TaskValue, is_upstream: bool | None) -> Items:
    if not task.dag or is_upstream is None:
        return loose(*task.upstream, *task.downstream, UNKNOWN)
    return task.dag.root.listed(m, list(task.upstream if is_upstream else task.downstream))


def _ids(m: Machine, tasks: Items) -> Set:
    return new_set(m, tasks.like(getattr(options(task)[0], "task_id", None) or TEXT for task in tasks))


def _of_task(m: Machine, task: TaskValue, name: str, span: Span) -> Value:
    if name == "output":
        return result_of(m, task)
    if name in ("expand", "expand_kwargs") and task.operator.parameters is not None and not task.instance:
        help = f"write `{task.operator.name}.partial(...).{name}(...)`"
        return m.fail("AttributeError", span, f"a task that is already made has no `{name}`", help, subject=name)
    if name == "params":
        task.touched |= {name}
    if name == "task_id":
        return TEXT if task.is_adrift else task.task_id or TEXT
    if name in ("dag", "task_group"):
        return (task.dag if name == "dag" else task.group) or UNKNOWN
    if name in ("upstream_list", "downstream_list"):
        return m.new_list(_relatives(m, task, name == "upstream_list"))
    if name in ("upstream_task_ids", "downstream_task_ids"):
        ids = _ids(m, _relatives(m, task, name == "upstream_task_ids"))
        state_of(m).lent_ids.append((task, ids, dict(ids.data)))
        return ids
    if name == "get_direct_relatives":
        return Native(lambda m, call: m.new_list(_relatives(m, task, truth(m, call.get(0, "upstream", False)))))
    if name in ("roots", "leaves"):
        return m.new_list([task])
    if name == "execution_timeout" and task.operator.parameters is not None:
        return _written(task, name, None)
    value = task.assigned.get(name, task.settings.arguments.values.get(name, MISSING))
    if value is not MISSING:
        return (
            present(value) if name in task.assigned or _is_kept(m, task, name, value) else join(present(value), UNKNOWN)
        )
    task.touched |= {name}  # it may be a list that the code adds to
    return m.host.read(m, Outside(f"{task.operator.origin}().{name}"), span)


def _is_kept(m: Machine, task: TaskValue, name: str, value: Value) -> bool:
    """Whether the constructor stores this argument as it is given. Airflow's own replace only an empty one."""
    operator = task.operator
    if operator.parameters is None or not (info := class_of(operator, state_of(m).library.index)):
        return False
    is_stock = name in operator.parameters and operator.origin.startswith(STOCK)
    return name not in info.constructor.used or (is_stock and truth(m, value) is True)


def _set_on_task(m: Machine, task: TaskValue, name: str, value: Value, span: Span) -> None:
    if name == "dag" and type(dag := core(value)) is DagValue:
        adopt(m, task, dag)
    elif name == "task_id":
        task.task_id = None
    elif name in ("upstream_task_ids", "downstream_task_ids"):
        unlink(task)
    elif _is_read_only(m, task, name):
        help = "use the operator's own `self.log`" if name == "log" else "keep your value under another name"
        message = f"`{name}` of a task is Airflow's own, and cannot be set"
        m.fail("AttributeError", span, message, help, subject=name, despite=Doubt.MUCH)
    elif name in ("is_setup", "is_teardown"):
        task.blur(f"`{name}` is assigned", only_edges=True)
    else:
        task.assign(m, name, value, span)
        inspect_task_argument(m, task, name, value, span)


def _is_read_only(m: Machine, task: TaskValue, name: str) -> bool:
    library, operator = state_of(m).library, task.operator
    if not library.refusals.is_read_only(name) or task.mapped or name in operator.own_members:
        return False
    info = None if operator.parameters is None else class_of(operator, library.index)
    return bool(info and not info.overrides(name) and name not in info.constructor.accepted - library.task_parameters)


def unlink(task: TaskValue) -> None:
    """The code changes its dependencies by hand, so those that it has so far are no longer sure."""
    if dag := task.dag:
        dag.edges = [edge for edge in dag.edges if task.number not in (edge.upstream, edge.downstream)]
        dag.blur("a task's dependencies are changed by hand", only_edges=True)


def _copy_task(m: Machine, task: TaskValue) -> Value:
    task.blur("a task is copied")
    return UNKNOWN


def _of_output(m: Machine, output: Output, name: str, span: Span) -> Value:
    if name == "__str__":
        return Native(lambda m, call: to_text(m, output, call.span))
    if name == "operator":
        return output.tasks[0] if len(output.tasks) == 1 else UNKNOWN
    module = "airflow.models" if state_of(m).library.airflow.oldest < (3, 0) else "airflow.sdk.definitions"
    check_attribute(m, f"{module}.xcom_arg.PlainXComArg.{name}", span, output.noun)
    return UNKNOWN


GETTERS.update({DagValue: _of_dag, GroupValue: _of_group, TaskValue: _of_task, Output: _of_output})
SETTERS.update({DagValue: _set_on_dag, GroupValue: _set_on_group, TaskValue: _set_on_task})
COPIERS.update({DagValue: _copy_dag, TaskValue: _copy_task})
