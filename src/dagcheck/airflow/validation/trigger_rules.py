"""Trigger rules that Airflow refuses after a setup, or in a DAG that fails fast."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.airflow.objects.nodes import DagValue, TaskValue
from dagcheck.airflow.state import FileState
from dagcheck.evaluate.values import Outside, Value
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Guard, exclude_each_other

_FAILS_FAST = ("fail_fast", "fail_stop")


def refused_rules(state: FileState) -> Iterator[Failure]:
    """Once the file has run."""
    for dag in state.dags:
        if not dag.is_found or dag.is_foreign or "*" in dag.touched:
            continue
        for flag in (name for name in _FAILS_FAST if dag.settings.arguments.values.get(name) is True):
            # Airflow 3 looks only as a task joins the DAG.
            for task in (task for task in dag.root.members if "trigger_rule" not in task.assigned):
                if (rule := _rule_of(task)) not in (None, "all_success", "all_done_setup_success"):
                    message = f"a DAG with `{flag}=True` cannot have a task whose `trigger_rule` is `{rule}`"
                    yield _refusal(task, "AirflowException", message, "delete one of the two", frozenset())
        if state.library.airflow.oldest >= (2, 9) and not dag.gaps:
            yield from _after_setups(dag)


def _after_setups(dag: DagValue) -> Iterator[Failure]:
    for setup in dag.root.members:
        if setup.role != "setup" or not setup.is_role_sure or setup.assigned:
            continue
        for task, guard in setup.downstream.items():
            is_possible = not exclude_each_other(setup.site.guard, task.site.guard)
            if is_possible and (rule := _rule_of(task)) not in (None, "all_success"):
                message = f"a task that follows a setup cannot have the `trigger_rule` `{rule}`"
                yield _refusal(task, "ValueError", message, "put a plain task between the two", guard)


def _rule_of(task: TaskValue) -> str | None:
    """None for the default, for one that is not known, and for a teardown, which gets its own."""
    if task.role == "teardown" or task.touched or "is_teardown" in task.assigned or task.settings.value("is_teardown"):
        return None
    rule: Value = task.settings.value("trigger_rule")
    if type(rule) is Outside and rule.origin.startswith("airflow.") and ".TriggerRule." in rule.origin:
        return rule.name.lower() if rule.name.isupper() else None
    return rule if type(rule) is str else None


def _refusal(task: TaskValue, exception: str, message: str, help: str, guard: Guard) -> Failure:
    written = task.settings.written("trigger_rule")
    site = task.site.at(written and written.place)._replace(guard=task.site.guard | guard)
    return Failure("argument", exception, message, help, site, "trigger_rule")
