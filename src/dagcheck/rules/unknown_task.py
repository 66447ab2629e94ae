from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.rules._base import Claim, Draft, Rule
from dagcheck.rules._ids import TaskIds, task_ids
from dagcheck.rules._shared_code import SURE, rank_of, unexcused

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Reference
    from dagcheck.snapshot.files import Snapshot

_BRANCH_TO_GROUP = (2, 10)
_IN_ARGUMENTS = ("external_task_id", "external_task_ids", "external_task_group_id")
_OUTCOMES = {
    "xcom": "`xcom_pull` finds nothing",
    "branch": "the branch fails",
    "lookup": "looking it up fails",
    **dict.fromkeys(_IN_ARGUMENTS, "this task will not find it"),
}


class Abroad(NamedTuple):
    """A reference into another DAG, which is judged once all DAGs are known."""

    dag_id: str
    how: str


class Verdict(NamedTuple):
    message: str
    help: str
    full_id: str | None = None  # if only a group's prefix is missing; the fix writes it


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.rules._links import TRIGGER, links
    from dagcheck.templates.references import references

    takes_groups = project.airflow.newest >= _BRANCH_TO_GROUP
    for dag in snapshot.dags:
        ids = task_ids(dag, snapshot)
        if dag.dag_id:
            yield Draft(dag.site, "", "", dag.dag_id, data=ids)
        for task, named in references(dag, snapshot):
            for each in named:
                if each.dag_id in (None, dag.dag_id):
                    is_group = each.how == "branch" and takes_groups and each.task_id in ids.groups
                    is_excused = is_group or _is_spare(each, named, ids)
                    verdict = None if is_excused else _judge(each.task_id, each.how, dag.label, ids, task.task_id)
                    message, help, full_id = verdict or Verdict("", "")
                    rank = SURE if full_id else rank_of(each, task, named)
                    yield Draft(each.site, message, help, each.task_id, rank=rank, data=full_id)
                elif isinstance(each.dag_id, str):
                    yield Draft(each.site, "", "", each.task_id, data=Abroad(each.dag_id, each.how))
        for link in links(dag, project):
            for how in _IN_ARGUMENTS if link.dag_id and link.is_plain and link.kind != TRIGGER else ():
                for name, site in link.names(how):
                    yield Draft(site, "", "", name, data=Abroad(link.dag_id or "", how))


def _is_spare(pull: Reference, named: Sequence[Reference], ids: TaskIds) -> bool:
    """Whether it is one of the ids that a loop tries until one gives a result, and another of them is right."""
    if pull.how != "xcom" or pull.task_id in ids.tasks:
        return False
    tries = [other for other in named if other.site.span == pull.site.span and other.site.trail == pull.site.trail]
    may_stop = len({other.site.guard for other in tries}) > 1
    return may_stop and any(other.task_id in ids.tasks for other in tries)


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    dags: dict[str, list[Claim]] = {}
    for claim in claims:
        if isinstance(claim.data, TaskIds):
            dags.setdefault(claim.subject, []).append(claim)
    yield from unexcused(claim for claim in claims if not isinstance(claim.data, (TaskIds, Abroad)))
    for claim in claims:
        if isinstance(claim.data, Abroad) and (targets := dags.get(claim.data.dag_id)):
            label = f"DAG `{claim.data.dag_id}`"
            verdicts = [_judge(claim.subject, claim.data.how, label, target.data) for target in targets]
            if verdicts[0] and all(verdicts):
                message, help, full_id = verdicts[0]
                related = (Link(targets[0].span, "is that DAG"),)
                yield claim._replace(message=message, help=help, related=related, data=full_id)


def _judge(name: str, how: str, dag: str, ids: TaskIds, asker: str | None = None) -> Verdict | None:
    """None if the DAG may have what is named."""
    wants_group = how == "external_task_group_id"
    choices, others = (ids.groups, ids.tasks) if wants_group else (ids.tasks, ids.groups)
    if name in choices or ((name not in others or not wants_group) and ids._replace(tasks=()).may_have(name)):
        return None
    message = f"{dag} has no {'group' if wants_group else 'task'} `{name}`, so {_OUTCOMES[how]}"
    if name in others:
        return Verdict(message, _wrong_kind(how))
    if full_ids := _with_prefix(name, choices, asker):
        full_id = full_ids[0] if len(full_ids) == 1 else None
        return Verdict(message, f"an id begins with those of its groups: write `{full_ids[0]}`", full_id)
    from difflib import get_close_matches

    meant = get_close_matches(name, choices, 1, 0.7)
    return Verdict(message, f"did you mean `{meant[0]}`?" if meant else "`dagcheck dags --dag ID` lists a DAG's tasks")


def _wrong_kind(how: str) -> str:
    if how == "external_task_group_id":
        return "that is a task: pass it as `external_task_id`"
    return "that is a group: " + ("pass it as `external_task_group_id`" if "external" in how else "name a task in it")


def _with_prefix(name: str, choices: Sequence[str], asker: str | None) -> list[str]:
    """The ids that end in the name; only the one in the asker's own group, if there is one."""
    found = [each for each in dict.fromkeys(choices) if each.endswith(f".{name}")]
    neighbour = f"{(asker or '').rpartition('.')[0]}.{name}"
    return [neighbour] if neighbour in found else found


RULE = Rule(
    "DAG403",
    "unknown-task",
    "error",
    "An XCom pull, a branch or a sensor names a task that does not exist",
    check,
    reconcile=reconcile,
    is_per_subject=True,
)
