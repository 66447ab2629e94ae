from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule
from dagcheck.rules._costs import CACHED, USE_CACHE, could_cache_secrets, has_secrets_cache
from dagcheck.rules._evidence import LookupEvidence, Sink, entered_in

if TYPE_CHECKING:
    from dagcheck.snapshot.events import Use
    from dagcheck.snapshot.files import Snapshot

_NATIVE = "render_template_as_native_obj"
# Listed among template fields, but read by a constructor, or rendered only in part or in some releases.
_UNSURE_FIELDS = ("name", "container_resources", "env_from", "mounts", "volume_mounts", "volumes")
_SECRET = re.compile(
    r"(?i)pass(wo?r)?d|pwd|(?<![a-z])pass\b|secret|token|credential|api_?key|private_?key|access_?key|dsn"
)
MAX_SHOWN_KEY = 40


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from_environment = project.settings.environment_variables
    costs = snapshot.at_import.costs("variable")
    is_written = any(not cost.subject.endswith((".get", ".keys")) for cost in costs)  # so a later read may differ
    for cost in costs:
        is_read = cost.subject.endswith(".get")
        if is_read and cost.key and any(fnmatchcase(cost.key.lower(), key.lower()) for key in from_environment):
            continue
        noted = snapshot.at_import.uses(cost.site.span)
        formats = frozenset(use.span for use in noted if use.how == "field")
        uses = [use for use in noted if use.how != "field"]
        elsewhere = _elsewhere({cost.key or "", *(use.name for use in uses)}, project)
        advice = (
            [_advice(snapshot, use, cost.key, elsewhere) for use in uses] if is_read else [(0, "do it inside a task")]
        )
        rank, help = max(
            advice, default=(1, f"read it inside the task that needs it; if parsing needs it, {elsewhere}")
        )
        sinks = frozenset(_sink(snapshot, use, project) for use in uses if not _is_work(use))
        entered = entered_in(cost.site.span.path, snapshot)
        evidence = LookupEvidence(
            entered, frozenset([None]) if None in sinks else sinks, formats, bool(cost.key), any(map(_is_work, uses))
        )
        is_cached = is_read and has_secrets_cache(project)
        yield Draft(
            cost.site,
            f"`{cost.subject}` runs on every parse{CACHED * is_cached}",
            help,
            cost.subject,
            rank=rank,
            data=None if is_written else evidence,
            level="note" if is_cached else None,
            identity=cost.key,
        )


def _elsewhere(names: set[str], project: Project) -> str:
    """What to do where the value is needed while parsing. An environment variable is no place for a secret."""
    may_cache = could_cache_secrets(project)
    if any(map(_SECRET.search, names)):
        return f"turn on {USE_CACHE}" if may_cache else "change the code so that only tasks need this secret"
    return "use an environment variable or a config file" + f", or turn on {USE_CACHE}" * may_cache


def _advice(snapshot: Snapshot, use: Use, key: str | None, elsewhere: str) -> tuple[int, str]:
    task = None if use.task is None else snapshot.tasks[use.task]
    if use.how == "template":
        is_short = key and len(key) <= MAX_SHOWN_KEY
        lookup = ".<key>" if not (key and is_short) else f".{key}" if key.isidentifier() else f"[{key!r}]"
        return 2, f"`{use.name}` is templated: pass `{{{{ var.value{lookup} }}}}` there, or `var.json` for JSON"
    if use.how == "code":
        return 3, f"move the lookup and the code that uses it into the task; if that cannot be, {elsewhere}"
    if use.how == "structure":
        return 4, f"the DAG is built from this value, so {elsewhere}"
    if task and task.operator.parameters is None and not task.operator.is_taskflow:
        return 5, f"use Jinja if `{use.name}` is a template field; if not, {elsewhere}"
    return 6, f"it goes to `{use.name}`, which is not templated: {elsewhere}"


def _is_work(use: Use) -> bool:
    return (use.how, use.name) == ("code", "")


def _sink(snapshot: Snapshot, use: Use, project: Project) -> Sink | None:
    """The argument that a use is in, if Airflow would render a template there."""
    task = None if use.task is None else snapshot.tasks[use.task]
    dag = task and snapshot.dag_of(task)
    if use.how != "template" or not task or not dag or use.name in _UNSURE_FIELDS or use.name.endswith("conn_id"):
        return None
    operator, mapped = task.operator, task.mapped
    is_expanded = mapped and (operator.is_taskflow or mapped.may_hold(use.name))  # `expand` renders nothing
    if is_expanded or use.name in task.settings.assigned.values:
        return None
    settings = dag.settings.value("jinja_environment_kwargs"), task.arguments.values.get("templates_exts")
    if any(setting is not None for setting in (*settings, task.settings.value(_NATIVE))):
        return None
    from dagcheck.api.index import index_for

    info = index_for(project.airflow, project.requirements).class_info(operator.origin) if operator.origin else None
    if info and use.name in info.template_fields.sometimes - info.template_fields.always:
        return None
    # BashOperator only notes the type of its command.
    is_inspected = bool(info and use.name in info.constructor.used and use.name != "bash_command")
    is_native = dag.settings.value(_NATIVE) is True
    return Sink(
        task.site.span, use.name, use.text, operator.template_ext, operator.is_taskflow, is_native, is_inspected
    )


RULE = Rule(
    "DAG102",
    "parse-time-variable",
    "warning",
    "A Variable is read or written while the file is parsed",
    check,
    is_cost=True,
)
