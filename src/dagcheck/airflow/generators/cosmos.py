"""Cosmos, which makes a task of each node of a dbt project. Only dbt knows those, so the tasks are left out."""

from __future__ import annotations

from typing import Literal

from dagcheck.airflow.builders.dags import make_dag
from dagcheck.airflow.builders.groups import make_group
from dagcheck.airflow.generators.releases import is_before
from dagcheck.airflow.objects.nodes import GroupValue
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.contents import escape
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options
from dagcheck.evaluate.values import Outside, Value
from dagcheck.snapshot.events import Cost

Loading = Literal["ls", "cached-ls", "files"]

_OWN = ("project_config", "profile_config", "execution_config", "render_config", "operator_args", "on_warning_callback")
_GAP = "Cosmos makes its tasks from a dbt project"


def dbt_dag(m: Machine, call: Call) -> Value:
    dag = make_dag(m, _for_airflow(m, call, "DbtDag"), is_foreign="project_config" not in call.kwargs)
    dag.is_found = None
    dag.blur(_GAP)
    return dag


def dbt_group(m: Machine, call: Call) -> Value:
    given = _for_airflow(m, call, "DbtTaskGroup")
    if not (given.args or given.is_open):
        given.kwargs.setdefault("group_id", "dbt_task_group")
    made = make_group(m, given)
    for group in options(made):
        if type(group) is GroupValue:
            group.blur(
                f"Cosmos makes the tasks of group `{group.group_id}` from a dbt project" if group.group_id else _GAP
            )
    return made


def _for_airflow(m: Machine, call: Call, name: str) -> Call:
    """Take Cosmos's own arguments out, and note what loading the project with them costs."""
    m.risks += 1
    m.note_use(escape(value for key, value in call.kwargs.items() if key in _OWN), "code", "")
    if "project_config" not in call.kwargs:  # before 1.0 it took many loose arguments
        kept = ("dag_id", "group_id", "dag", "parent_group", "default_args", "prefix_group_id")
        return Call(
            call.span, call.args, {key: call.kwargs[key] for key in kept if key in call.kwargs}, call.spans, True
        )
    if not any(origin.startswith("cosmos.") for origin in state_of(m).patched) and (loading := _loading(m, call)):
        m.note(Cost("dbt", name, m.moment(call.span), loading))
    kwargs = {key: value for key, value in call.kwargs.items() if key not in _OWN}
    return Call(call.span, call.args, kwargs, call.spans, call.is_open)


def _loading(m: Machine, call: Call) -> Loading | None:
    """None if it reads one file that dbt wrote earlier, or if that is not known."""
    mode = _choice(call.get(99, "render_config"), "RenderConfig", "load_method", "AUTOMATIC")
    if mode == "AUTOMATIC":
        project = _arguments(call.get(99, "project_config"), "ProjectConfig")
        if project is None or len(project.args) > 1 or project.get(99, "manifest_path") is not None:
            return None
        # Releases differ on whether dbt is tried when the tasks do not run it locally.
        is_local = _choice(call.get(99, "execution_config"), "ExecutionConfig", "execution_mode", "LOCAL") == "LOCAL"
        mode = "DBT_LS" if is_local and call.kwargs.get("profile_config") is not None else "CUSTOM"
    if mode == "DBT_LS":
        return "ls" if is_before(m, "astronomer-cosmos", (1, 5)) else "cached-ls"
    return "files" if mode == "CUSTOM" else None


def _arguments(config: Value, class_name: str) -> Call | None:
    is_made = type(config) is Outside and config.origin.startswith("cosmos.") and config.name == f"{class_name}()"
    return config.given if is_made and isinstance(config.given, Call) else None


def _choice(config: Value, class_name: str, keyword: str, default: str) -> str | None:
    """The name of the enum member that a configuration is given."""
    if config is None:
        return default
    if (given := _arguments(config, class_name)) is None or given.args:
        return None
    member = given.get(99, keyword)
    return default if member is None else member.name if type(member) is Outside else None
