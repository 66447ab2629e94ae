from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._evidence import entered_in

if TYPE_CHECKING:
    from dagcheck.snapshot.events import Use
    from dagcheck.snapshot.files import Snapshot

_ELSEWHERE = "take the value from an environment variable or a config file"
_NATIVE = "render_template_as_native_obj"
# Listed among template fields, but read by a constructor, or rendered only in part or in some releases.
_UNSURE_FIELDS = ("name", "container_resources", "env_from", "mounts", "volume_mounts", "volumes")


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from_environment = project.settings.environment_variables
    for cost in snapshot.at_import.costs("variable"):
        is_read = cost.subject.endswith(".get")
        if is_read and cost.key and any(fnmatchcase(cost.key.lower(), key.lower()) for key in from_environment):
            continue
        uses = snapshot.at_import.uses(cost.site.span)
        advice = [_advice(snapshot, use, cost.key) for use in uses] if is_read else [(0, "write it inside a task")]
        rank, help = max(
            advice, default=(1, f"read it inside the task that needs it; if parsing needs it, {_ELSEWHERE}")
        )
        evidence = (
            entered_in(cost.site.span.path, snapshot),
            tuple(dict.fromkeys(_rendered_argument(snapshot, use) for use in uses)),
        )
        yield Draft(
            cost.site,
            f"`{cost.subject}` runs on every parse",
            help,
            cost.subject,
            rank=rank,
            data=evidence,
            identity=cost.key,
        )


def _advice(snapshot: Snapshot, use: Use, key: str | None) -> tuple[int, str]:
    task = None if use.task is None else snapshot.tasks[use.task]
    if use.how == "template" and task and (dag := snapshot.dag_of(task)) and dag.settings.value(_NATIVE) is True:
        return 2, f"{_use_jinja(use, key)}; this DAG renders native objects, so text such as 12 will arrive as a number"
    if use.how == "template":
        return 2, _use_jinja(use, key)
    if use.how == "code":
        return 3, "Python works on the value, so read it and do that work inside the task that needs the result"
    if use.how == "structure":
        return 4, f"it decides what is built, so {_ELSEWHERE}"
    if task and task.operator.parameters is None and not task.operator.is_taskflow:
        return 5, f"use Jinja if `{use.name}` is among the operator's `template_fields`; if not, {_ELSEWHERE}"
    return 6, f"it reaches `{use.name}`, which is not templated: for that, {_ELSEWHERE}"


def _use_jinja(use: Use, key: str | None) -> str:
    lookup = f".{key}" if key and key.isidentifier() else f"[{key!r}]" if key else ".<key>"
    return (
        f"it reaches `{use.name}`, which is templated: pass `{{{{ var.value{lookup} }}}}` there"
        " (`var.value.get` takes a default, `var.json` reads JSON), and leave any work on the value to the task"
    )


def _rendered_argument(snapshot: Snapshot, use: Use) -> tuple[Any, ...] | None:
    """If Jinja gives text there: the call, the argument, whether it is TaskFlow's, and template files' endings."""
    task = None if use.task is None else snapshot.tasks[use.task]
    dag = task and snapshot.dag_of(task)
    if use.how != "template" or not task or not dag or use.name in _UNSURE_FIELDS or use.name.endswith("conn_id"):
        return None
    if use.name in task.settings.assigned.values or (
        task.mapped and task.operator.is_taskflow
    ):  # `expand` renders nothing
        return None
    settings = dag.settings.value("jinja_environment_kwargs"), task.arguments.values.get("templates_exts")
    natives = (owner.settings.value(_NATIVE) for owner in (dag, task))
    if any(setting is not None and setting is not False for setting in (*settings, *natives)):
        return None
    return task.site.span[:], use.name, task.operator.is_taskflow, task.operator.template_ext


RULE = Rule(
    "DAG102",
    "parse-time-variable",
    "warning",
    "A Variable is read or written while the file is parsed",
    check,
    is_cost=True,
)
