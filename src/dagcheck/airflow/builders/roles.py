"""Setups and teardowns, and the tasks that are made in `with` one of them."""

from __future__ import annotations

from dagcheck.airflow.builders.edges import link, lose, tasks_of
from dagcheck.airflow.objects.nodes import METHODS, Output, TaskValue
from dagcheck.airflow.state import state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Value
from dagcheck.snapshot.dags import Role
from dagcheck.snapshot.sites import Span


def give_role(m: Machine, value: Value, role: Role, span: Span) -> Value:
    for task in tasks_of(m, value, span):
        for twin in task.twins:
            twin.role = role
        if task.dag and task.group and not task.dag.holds(m.guard, task.site.guard):
            task.is_role_sure = False
            task.group.note_change(m)
    return value


def _as_teardown(m: Machine, node: Value, call: Call) -> Value:
    if (setups := call.get(99, "setups")) is not None:
        link(m, give_role(m, setups, "setup", call.span), node, call.span)
    return give_role(m, node, "teardown", call.span)


class Context(Foreign):
    """`with teardown:` or `with setup:`. When it ends, the work made in it goes between the setups and teardowns."""

    def __init__(self, m: Machine, task: TaskValue) -> None:
        self.task = task
        self.first = len(state_of(m).tasks)
        self.added: list[TaskValue] = []
        relatives = task.downstream if task.role == "setup" else task.upstream
        self.partners = [other for other in relatives if other.role not in ("work", task.role)]
        # Airflow searches further for partners, and keeps one state for all contexts, which nesting upsets.
        self.is_plain = task.role != "work" and bool(self.partners or not relatives)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name == "add_task":
            return Native(lambda m, call: self.added.extend(tasks_of(m, call.get(0, "task"), call.span)))
        return UNKNOWN

    def close(self, m: Machine, span: Span) -> None:
        task, dag = self.task, self.task.dag
        made = [each for each in state_of(m).tasks[self.first :] if not each.mapped]
        work = [each for each in (*made, *self.added) if each.role == "work"]
        roots, leaves = [each for each in work if not each.upstream], [each for each in work if not each.downstream]
        is_ordered = not (made and self.added) or (roots and leaves)
        if not (self.is_plain and is_ordered and dag and dag.root.is_exact(m) and all(it.dag is dag for it in work)):
            lose(m, task)
            return
        setups, teardowns = ([task], self.partners) if task.role == "setup" else (self.partners, [task])
        link(m, m.new_list(setups), m.new_list(roots or work[:1]), span)
        link(m, m.new_list(leaves or work[-1:]), m.new_list(teardowns), span)


def _enter(m: Machine, node: TaskValue | Output, call: Call) -> Value:
    contexts = state_of(m).open_contexts
    context = Context(m, node if isinstance(node, TaskValue) else node.tasks[0])
    contexts.append(context)
    for each in contexts if len(contexts) > 1 else ():
        assert isinstance(each, Context)
        each.is_plain = False
    return context


def _exit(m: Machine, node: Value, call: Call) -> None:
    if isinstance(context := state_of(m).open_contexts.pop(), Context):
        context.close(m, call.span)


for _kind in (TaskValue, Output):
    METHODS[_kind, "as_setup"] = lambda m, node, call: give_role(m, node, "setup", call.span)
    METHODS[_kind, "as_teardown"] = _as_teardown
    METHODS[_kind, "__enter__"] = _enter
    METHODS[_kind, "__exit__"] = _exit
