"""Every policy against every DAG and task of one file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from dagcheck.findings import Place
from dagcheck.project.policies import Constraint, Policy, Test
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.rules._base import Draft
from dagcheck.rules.policies.reading import dag_value, task_value
from dagcheck.rules.policies.selecting import selects
from dagcheck.rules.policies.tallies import Tally, subject
from dagcheck.rules.policies.verdicts import Verdict, any_of, is_set, passes
from dagcheck.rules.policies.words import demand, shown
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.files import Snapshot
from dagcheck.snapshot.settings import Setting
from dagcheck.snapshot.sites import Site, Trail
from dagcheck.snapshot.values import UNKNOWN

_DEFAULTS = {"airflow": "Airflow's default", "config": "the cluster's default", "class": "its operator's default"}


class Case(NamedTuple):
    """One value that a constraint may apply to."""

    dag: Dag
    task: Task | None
    is_selected: Verdict
    setting: Setting


def judge(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    may_lack_dags = snapshot.may_hide_dags or snapshot.has_slipped or not snapshot.was_read
    for policy in project.settings.policies:
        if selects(policy, snapshot.path, None, None) is not False:
            for constraint in policy.constraints:
                cases = [case for dag in snapshot.dags for case in _cases(policy, constraint, snapshot.path, dag)]
                yield from _drafts(policy, constraint, cases, project)
                if cases or may_lack_dags:
                    yield Draft(snapshot.start, "", "", subject(policy, constraint), data=Tally(0))


def _cases(policy: Policy, constraint: Constraint, path: str, dag: Dag) -> Iterator[Case]:
    is_selected = False if dag.is_found is False else selects(policy, path, dag, None)
    if is_selected is False:
        return
    by_class: dict[tuple[object, ...], Verdict] = {}
    chosen: list[tuple[Task, Verdict]] = []
    for task in dag.tasks:
        if (key := (task.operator.name, task.operator.origin, task.operator.own_classes)) not in by_class:
            by_class[key] = is_selected or selects(policy, path, dag, task.operator)
        chosen.append((task, by_class[key]))
    if constraint.target == "dag":
        # A policy that names operators is for the DAGs that have such a task.
        is_selected = is_selected or any_of([*by_class.values(), None if dag.task_gaps else False])
        if is_selected is not False:
            yield Case(dag, None, is_selected, dag_value(dag, constraint.keys))
        return
    for task, verdict in chosen:
        if verdict is not False and (setting := task_value(task, dag, constraint.keys)):
            yield Case(dag, task, verdict, setting)
    if dag.task_gaps:  # the tasks that cannot be seen
        yield Case(dag, None, None, Setting(UNKNOWN, "argument"))


def _drafts(policy: Policy, constraint: Constraint, cases: list[Case], project: Project) -> Iterator[Draft]:
    unchecked: Counter[Place] = Counter()
    sites: dict[Place, Site] = {}
    for case in cases:
        verdicts = [passes(case.setting.value, test, constraint) for test in constraint.tests]
        if False in verdicts and case.is_selected and not _may_have_changed(case, constraint.keys[0], project):
            yield _breach(policy, constraint, constraint.tests[verdicts.index(False)], case)
        elif not all(verdicts):
            site = _site(case)
            sites.setdefault(site.span, site)
            unchecked[site.span] += 1
    for place, number in unchecked.items():
        yield Draft(sites[place], "", "", subject(policy, constraint), data=Tally(number))


def _may_have_changed(case: Case, name: str, project: Project) -> bool:
    """By a cluster policy, or by code that we could not follow."""
    if name in ("id", "operator"):
        return False
    touched = (case.task or case.dag).touched
    return name in project.cluster.changed_by_policy or name in touched or "*" in touched | case.dag.touched


def _site(case: Case) -> Site:
    """A value that is set elsewhere is reached by way of its DAG or task, so a comment there can suppress it."""
    _, source, place = case.setting
    task = None if source == "default_args" and place else case.task
    span, trail, guard = site = (task or case.dag).site
    is_inside = place and place.path == span.path and span.line <= place.line <= span.end_line
    if place is None or is_inside:
        return site.at(place)
    return Site(place, Trail(trail, span, task.operator.name if task else "DAG"), guard)


def _breach(policy: Policy, constraint: Constraint, test: Test, case: Case) -> Draft:
    value, source, place = case.setting
    name, words = ".".join(constraint.keys), shown(value, constraint.keys[-1])
    owner = case.dag.label if case.task is None else f"task `{case.task.label}`" if case.task.label else "this task"
    if is_set(value) is False and (source in _DEFAULTS or not place):
        fault = f"{owner} has no `{name}`" + f", which must {demand(test)}" * (test.name != "required")
    elif source in _DEFAULTS:
        fault = f"{owner} leaves `{name}` at {_DEFAULTS[source]}, {words}, but it must {demand(test)}"
    else:
        whose = f"`{constraint.name}`" if place else f"`{name}` of {owner}"
        fault = f"{whose} is {words}, but must {demand(test)}"
    # A value that is written is one fault wherever it goes, and one that is left out is a fault of each DAG or task.
    identity = None if place else case.task.label if case.task else case.dag.dag_id
    help = policy.message or _advice(policy, constraint, case)
    return Draft(
        _site(case),
        f"policy `{policy.name}`: {fault}",
        help,
        subject(policy, constraint),
        level=policy.level,
        identity=identity,
    )


def _advice(policy: Policy, constraint: Constraint, case: Case) -> str:
    is_left_out = case.task and case.setting.source in _DEFAULTS
    action = f"set `{constraint.keys[0]}` on the task or in `default_args`; " if is_left_out else ""
    return f"{action}`dagcheck explain {policy.name}` shows the policy"
