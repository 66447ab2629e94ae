"""One DAG, from its part of the YAML."""

from __future__ import annotations

import re
from collections import deque

from dagcheck.airflow.builders.dags import make_dag
from dagcheck.airflow.builders.edges import link
from dagcheck.airflow.builders.groups import make_group
from dagcheck.airflow.generators.configs import Config, NotReadable, call_at, imported, items, text
from dagcheck.airflow.generators.dag_factory.arguments import Converter
from dagcheck.airflow.objects.nodes import DagValue, Node, TaskValue
from dagcheck.airflow.state import reject, state_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.attributes import get_attribute
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Dict, Function, Value, core

_STRUCTURE = ("operator", "decorator", "dependencies", "task_group_name", "parent_group_name")
_RESULT = re.compile(r"""\+(\w*)(?:\[['"].*['"]\])?""")  # for a decorated function: `+extract`, `+extract["key"]`
_OUTPUT = re.compile(r"(.*?)\.output.*|.*XcomArg.*?\(+(.*?)\).*")  # for an operator's `expand`


def build_dag(converter: Converter, dag_id: str, config: Config) -> DagValue:
    m = converter.m
    m.at = config.span
    dag = make_dag(m, converter.for_dag(config, dag_id).as_call())
    try:
        _Builder(converter, dag, config).build()
    except NotReadable:
        dag.blur("a part of its YAML is not known, or is not of the form that dag-factory wants")
    return dag


def _entries(config: Config, key: str, name_key: str) -> list[tuple[str, Config]]:
    """They are given as a mapping by name, or as a list in which each has its name."""
    if type(config.get(key)) is Dict:
        named = config.child(key)
        return [(name, named.child(name)) for name in named.values]
    listed = [Config(config.at(key), entry) for entry in items(config.get(key))]
    for entry in listed:
        entry.span = entry.at(name_key)
    return [(text(entry.pop(name_key)), entry) for entry in listed]


def _in_order(tasks: list[tuple[str, Config]]) -> list[tuple[str, Config]]:
    """Each after those that it depends on, as dag-factory makes them. Those in a cycle come last."""
    followers: dict[str, list[int]] = {name: [] for name, _ in tasks}
    waiting = [0] * len(tasks)
    for number, (_, config) in enumerate(tasks):
        for name in config.names("dependencies"):
            if name in followers:
                followers[name].append(number)
                waiting[number] += 1
    ready, order = deque(number for number, count in enumerate(waiting) if not count), dict[int, None]()
    while ready:
        order[number := ready.popleft()] = None
        for follower in followers.pop(tasks[number][0], ()):
            waiting[follower] -= 1
            ready += [follower] * (not waiting[follower])
    return [tasks[number] for number in {**order, **dict.fromkeys(range(len(tasks)))}]


class _Builder:
    def __init__(self, converter: Converter, dag: DagValue, config: Config) -> None:
        self.m: Machine = converter.m
        self.converter = converter
        self.dag = dag
        self.task_configs = _entries(config, "tasks", "task_id")
        self.group_configs = dict(_entries(config, "task_groups", "group_name"))
        self.groups: dict[str, Value] = {}
        self.tasks: dict[str, Value] = {}  # by the names in the YAML
        self.results: dict[str, Value] = {}  # by the names under which other tasks can ask for them

    def build(self) -> None:
        for name in self.group_configs:
            self._group(name)
        for name, config in _in_order(self.task_configs):
            self.tasks[name] = self._task(name, config)
        made = {**self.tasks, **self.groups}
        for name, config in (*self.task_configs, *self.group_configs.items()):
            span = self.m.at = config.at("dependencies")
            for other in config.names("dependencies"):
                link(self.m, self._find(made, other, config, "dependencies", "task or group"), made[name], span)

    def _find(self, made: dict[str, Value], name: str, config: Config, key: str, noun: str) -> Value:
        if name in made:
            return made[name]
        message, help = f"the DAG has no {noun} `{name[:80]}`", "add it, or delete its name here"
        return self.m.fail_to_find("KeyError", config.at(key), message, name, made, help, despite=Doubt.MUCH)

    def _group(self, name: str) -> Value:
        if name not in self.groups:
            self.groups[name] = UNKNOWN  # for one that is its own ancestor
            config = self.group_configs[name]
            given = config.only(config.values.keys() - _STRUCTURE)
            if "parent_group_name" in config:
                parent = text(config.get("parent_group_name"))
                is_known = (
                    self._find(dict(self.group_configs), parent, config, "parent_group_name", "group") is not UNKNOWN
                )
                given.put("parent_group", self._group(parent) if is_known else UNKNOWN)
            self.converter.defaults(given)
            given.put("group_id", name, config.span)
            given.put("dag", self.dag)
            self.m.at = config.span
            self.groups[name] = make_group(self.m, given.as_call())
        return self.groups[name]

    def _task(self, name: str, config: Config) -> Value:
        given = config.only(config.values.keys() - _STRUCTURE)
        given.put("task_id", name, config.span)
        given.put("dag", self.dag)
        if self.groups and "task_group_name" in config:
            group = text(config.get("task_group_name"))
            given.put("task_group", self._find(self.groups, group, config, "task_group_name", "group"))
        self.converter.for_task(given)
        if "operator" not in config and "decorator" not in config:
            message, help = f"the task `{name[:80]}` has neither `operator` nor `decorator`", "add one of them"
            reject(self.m, "DagFactoryConfigException", config.span, message, help, name)
        key = "operator" if "operator" in config else "decorator"
        maker = imported(self.m, text(config.get(key)), config.at(key))
        made = self._operator(maker, given) if key == "operator" else self._decorated(maker, given)
        if not isinstance(core(made), Node):
            self.dag.blur(f"what `{config.get(key)}` makes is not known")
        elif key == "decorator":
            self.results[name] = made
        elif type(task := core(made)) is TaskValue and task.task_id:
            self.results[task.task_id] = made
        return made

    def _operator(self, operator: Value, given: Config) -> Value:
        mapped, fixed = given.child("expand"), given.child("partial")
        given = fixed.over(given.only(given.values.keys() - {"expand", "partial"}))
        given.span = given.at("task_id")
        for key, value in mapped.values.items():
            if type(value) is str and (match := _OUTPUT.fullmatch(value)):
                source = self.results.get(match[1] or match[2])
                if source is None:
                    raise NotReadable
                mapped.put(key, get_attribute(self.m, source, "output", mapped.at(key)))
        if not mapped.values:
            return call_at(self.m, operator, given.as_call())
        return self._method(self._method(operator, "partial", given), "expand", mapped)

    def _decorated(self, decorator: Value, given: Config) -> Value:
        function, mapped, fixed = given.get("python_callable"), given.child("expand"), given.child("partial")
        own = given.values.keys() - {"expand", "partial", "python_callable"}
        if type(function) is Function:
            parameters = set(function.code.signature.positional)
        else:  # what the operator does not take must be for the function
            parameters = own - {
                "task_id",
                "dag",
                "task_group",
                "multiple_outputs",
                *state_of(self.m).library.task_parameters,
            }
        arguments = given.only(parameters & own)
        for config in (arguments, mapped, fixed):
            self._pass_results(config)
        settings = given.only(own - parameters).as_call()
        settings.is_open = type(function) is not Function
        made = call_at(self.m, call_at(self.m, decorator, settings), Call(given.span, [function]))
        if not mapped.values:
            return call_at(self.m, made, arguments.as_call())
        return self._method(self._method(made, "partial", fixed) if fixed.values else made, "expand", mapped)

    def _pass_results(self, config: Config) -> None:
        for key, value in config.values.items():
            if type(value) is str and (match := _RESULT.fullmatch(value)):
                if match[1] not in self.results:
                    raise NotReadable
                config.put(key, self.results[match[1]])

    def _method(self, owner: Value, name: str, given: Config) -> Value:
        return call_at(self.m, get_attribute(self.m, owner, name, given.span), given.as_call())
