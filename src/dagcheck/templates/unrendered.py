"""Jinja that is meant for Airflow, where Airflow will not render it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dagcheck.api.index import BASE_OPERATOR, Index, every_release
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.events import EatenBraces
from dagcheck.snapshot.sites import Site
from dagcheck.snapshot.templates import HOLE, Template
from dagcheck.snapshot.values import Map
from dagcheck.templates.fields import class_of, rendering_of
from dagcheck.templates.scope import has_usual_syntax, params_of
from dagcheck.templates.texts import Argument, arguments, has_jinja, names_with_braces, texts

# Prose, and what Airflow renders apart from the template fields.
_APART = re.compile(r"doc(_\w+)?|params|default_args|map_index_template|inlets|outlets|email|on_\w+_callback")
_FOR_CODE = ("op_args", "op_kwargs", "templates_dict")
_TAG = re.compile(r"{{[-+(\s]*([a-z]\w*)(.*?)}}", re.DOTALL)
_HALVED_TAG = re.compile(r"(?<!{){(\s*)([a-z]\w*)((?:\s*[.\[|+-][^{}]*?)?\s*)}")
# Other tools have templates with these names too, such as dbt's `var('x')` and Databricks' `task.name`.
_SHARED_NAMES = {"var": r"\.(value|json)\b", "task": r"\.task_id", "conn": r"\.", "params": r"[.\[]", "dag": r"\."}


class Unrendered(NamedTuple):
    site: Site
    message: str
    help: str
    subject: str
    start: str | None = None  # of a tag whose braces Python halves, for the fix: `{ ds`


class Finder:
    """For the tasks of one DAG."""

    def __init__(self, dag: Dag, index: Index, eaten: Sequence[EatenBraces]) -> None:
        self._dag = dag
        self._index = index
        self._eaten = eaten
        self._has_usual_syntax = has_usual_syntax(dag)
        macros = dag.settings.value("user_defined_macros")
        self._macros = macros.names() if isinstance(macros, Map) else []

    def find(self, task: Task, templates: Sequence[Template]) -> Iterator[Unrendered]:
        names = names_with_braces(task)
        for argument in arguments(task, names) if names and self._has_usual_syntax else ():
            for text in texts(argument.value) if not _APART.fullmatch(argument.name) else ():
                if "{" in text:
                    yield from self._outside_fields(task, argument, text, templates)
                    yield from self._halved(task, argument, text) if self._eaten else ()
        if templates and not task.operator.renders_by_hand:
            yield from self._in_params(task, templates)

    def _outside_fields(
        self, task: Task, argument: Argument, text: str, templates: Sequence[Template]
    ) -> Iterator[Unrendered]:
        name, operator = argument.name, task.operator
        if any(each.field == name for each in templates) or not (tag := self._first_tag(text)):
            return
        info = class_of(operator, self._index)
        if not (info and rendering_of(task, self._index).fields.lacks(name)) or operator.renders_by_hand:
            return
        if operator.own_classes and any(tag in each.text for each in templates):  # it may be a copy that is rendered
            return
        is_own = task.given is not None and name in task.settings.assigned.values
        is_common = name in self._index.parameters(BASE_OPERATOR)
        is_stored = name in info.constructor.accepted - info.constructor.used and not info.renders
        if is_own or is_common or is_stored:
            site = argument.site_of(task, text)
            message = f"`{name}` is not a template field of `{operator.name}`, so `{_short(tag)}` stays as it is"
            help = f"add it to `template_fields`{'' if operator.own_classes else ' in a subclass'}"
            help = "Airflow needs this value before it renders anything: work it out in Python" if is_common else help
            yield Unrendered(site, message, help, name)

    def _in_params(self, task: Task, templates: Sequence[Template]) -> Iterator[Unrendered]:
        reads = [read for each in templates for read in each.outline.reads if read.kind == "name"]
        if any(read.path[-1] == "render_template" for read in reads):
            return
        for key in dict.fromkeys(read.path[1] for read in reads if read.path[0] == "params" and read.path[1:]):
            layers = (each for each in params_of(task, self._dag) if not isinstance(each, Map) or each.may_hold(key))
            params = next(filter(None, layers), None)
            tags = map(self._first_tag, texts(params.values.get(key))) if isinstance(params, Map) else ()
            if tag := next(filter(None, tags), None):
                message = f"Airflow does not render the values of `params`, so `params.{key}` gives `{_short(tag)}`"
                help = "write it in the template itself, in place of the param"
                yield Unrendered(self._site_of_params(task, params), message, help, f"params.{key}")

    def _site_of_params(self, task: Task, params: object) -> Site:
        for owner in (task, self._dag):
            if (setting := owner.settings.written("params")) and setting.value is params:
                return owner.site.at(setting.place)
        return task.site

    def _halved(self, task: Task, argument: Argument, text: str) -> Iterator[Unrendered]:
        """`{ds}` may be meant for the shell, after a `$`, or for code that calls `format`. `{ ds }` is for neither."""
        for tag in _HALVED_TAG.finditer(text):
            space, name, rest = tag.groups()
            is_for_code = argument.name in _FOR_CODE or task.operator.own_classes
            if not self._is_airflows(name, rest) or (not space and (is_for_code or text[: tag.start()].endswith("$"))):
                continue
            start = f"{{{space}{name}"
            is_eaten = any(each.text.startswith(start) for each in self._eaten)
            if is_eaten and argument.name in rendering_of(task, self._index).fields.always:
                message = f"Python halves the braces here, so the task gets `{_short(tag[0])}` as it is"
                help = f"in an f-string, or before `.format()`, write `{{{{{{{_short(tag[0])}}}}}}}`"
                yield Unrendered(argument.site_of(task, text), message, help, argument.name, start)

    def _first_tag(self, text: str) -> str | None:
        tags = _TAG.finditer(text) if has_jinja(text) else ()
        return next((tag[0] for tag in tags if self._is_airflows(*tag.groups())), None)

    def _is_airflows(self, name: str, rest: str) -> bool:
        return name in self._macros or (name in _names() and bool(re.match(_SHARED_NAMES.get(name, ""), rest)))


@cache
def _names() -> frozenset[str]:
    return every_release().words("context").sometimes - {"conf", "exception", "reason"}  # too common to tell


def _short(tag: str) -> str:
    text = re.sub(r"\s+", " ", tag.replace(HOLE, "..."))
    return text if len(text) <= 48 else f"{text[:40]}... {text[-2:].strip()}"
