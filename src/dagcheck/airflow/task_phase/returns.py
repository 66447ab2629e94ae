"""What a task's function returns, against what Airflow and the tasks that follow make of it."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.airflow.objects.nodes import TaskValue
from dagcheck.airflow.task_phase.outlines import names_in
from dagcheck.airflow.task_phase.summaries import Callee
from dagcheck.evaluate.describing import describe
from dagcheck.evaluate.foreign import Foreign
from dagcheck.evaluate.mappings import look_up
from dagcheck.evaluate.values import MISSING, Dict, Function
from dagcheck.findings import Link
from dagcheck.snapshot.dags import Returned
from dagcheck.snapshot.events import Failure
from dagcheck.spelling import near_miss

_HOOKS = ("pre_execute", "post_execute", "on_execute_callback", "on_success_callback")  # which may push too
_WAYS_TO_PUSH = frozenset(("ti", "task_instance", "task", "get_current_context"))


def wrong_choice(returned: Returned) -> Failure | None:
    value, site = returned
    if type(value) is not bool and not (isinstance(value, Foreign) and not value.is_iterable):  # such as a task
        return None
    message = f"a branch must return task ids, and this is {describe(value)}"
    help = "return the id as a string, a list of ids, or None to skip all that follows"
    return Failure("crash", "AirflowException", message, help, site, "return")


def missing_keys(task: TaskValue, root: Callee) -> Iterator[Failure]:
    """`result["key"]` pulls the XCom of that name, which `multiple_outputs` pushes for each key of a dict."""
    function, results = task.function, [value for value, _ in root.summary.returns]
    if task.operator.name != "@task" or task.mapped or type(function) is not Function or function.data:
        return
    if not results or any(type(each) is not Dict or each.factory for each in results):
        return
    if any(task.settings.value(hook) is not None for hook in _HOOKS):
        return
    name, related = function.code.name, (Link(function.code.span, "its definition"),)
    is_split = task.settings.value("multiple_outputs")
    is_whole = is_split is False or (is_split is None and function.code.returns is None)
    are_closed = all(each.born.owner is root.summary and not each.data.is_exposed for each in results)
    for key, site in task.keys_taken.items():
        if all(look_up(each, key) is MISSING for each in results):
            meant = near_miss(key, (known for each in results for known in each.data if type(known) is str))
            if not are_closed or (_may_push_unseen(function) and not meant):
                continue
            outcome = "there is no such XCom" if is_whole else "the task gets None"
            message = f"`{name}()` returns no key `{key}`, so {outcome}"
            help = f"did you mean `{meant}`?" if meant else "take a key that it returns"
        elif is_whole and not _may_push_unseen(function):
            message = f"Airflow stores the dict that `{name}()` returns whole, so there is no XCom `{key}`"
            help = "write `@task(multiple_outputs=True)`"
        else:
            continue
        yield Failure("crash", "XComNotFound" if is_whole else "", message, help, site, key, related)


def _may_push_unseen(function: Function) -> bool:
    """Code with the context may hand it to a library."""
    signature = function.code.signature
    return bool(signature.double_star) or not _WAYS_TO_PUSH.isdisjoint((*signature.keywords, *names_in(function.code)))
