"""Jinja that is meant for Airflow, where Airflow will not render it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from dagcheck.api.index import BASE_OPERATOR, Index, every_release
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.events import EatenBraces
from dagcheck.snapshot.files import Snapshot
from dagcheck.snapshot.sites import Site
from dagcheck.snapshot.templates import HOLE, Template
from dagcheck.snapshot.values import External, Map, Object, Unknown, Val, walk
from dagcheck.templates.fields import COMMAND, class_of, rendering_of
from dagcheck.templates.scope import default_of, has_jinja_in_params, has_usual_syntax, params_of
from dagcheck.templates.texts import Argument, arguments, has_jinja, texts

# Prose, and what Airflow renders apart from the template fields.
_APART = re.compile(r"doc(_\w+)?|params|default_args|map_index_template|inlets|outlets|email|on_\w+_callback")
_FOR_CODE = ("op_args", "op_kwargs", "templates_dict")
_OPAQUE = (Unknown, External, Object)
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

    def __init__(self, dag: Dag, index: Index, snapshot: Snapshot) -> None:
        self._dag = dag
        self._index = index
        self._braced = snapshot.braced
        self._templates = snapshot.templates
        self._eaten = [*snapshot.at_import.of(EatenBraces), *snapshot.in_tasks.of(EatenBraces)]
        self._has_jinja_in_params = has_jinja_in_params(dag)
        self._may_render_by_hand = snapshot.may_render_by_hand
        self._has_usual_syntax = has_usual_syntax(dag)
        macros, filters = map(dag.settings.value, ("user_defined_macros", "user_defined_filters"))
        self._macros = macros.names() if isinstance(macros, Map) else []
        self._own = [*self._macros, *(filters.names() if isinstance(filters, Map) else ())]  # these might render

    def find(self) -> Iterator[Unrendered]:
        for task in self._dag.tasks:
            if task.number in self._braced and self._has_usual_syntax:
                yield from self._in_arguments(task)
            for value, site in task.commands if self._has_usual_syntax else ():
                yield from (each for text in texts(value) for each in self._halved(task, COMMAND, site, text))
            if self._has_jinja_in_params:
                yield from self._in_params(task, self._templates.get(task.number, ()))

    def _in_arguments(self, task: Task) -> Iterator[Unrendered]:
        rendered = {each.field for each in self._templates.get(task.number, ())}
        for argument in arguments(task, self._braced[task.number]):
            for text in texts(argument.value) if not _APART.fullmatch(argument.name) else ():
                if "{" in text:
                    yield from self._outside_fields(task, argument, text) if argument.name not in rendered else ()
                    if self._eaten:
                        yield from self._halved(task, argument.name, argument.site_of(task, text), text)

    def _outside_fields(self, task: Task, argument: Argument, text: str) -> Iterator[Unrendered]:
        name, operator = argument.name, task.operator
        if not (tag := self._first_tag(text)) or self._has_foreign_names(text):
            return
        info = class_of(operator, self._index)
        fields = rendering_of(task, self._index).fields
        if not (info and fields.lacks(name)) or operator.renders_by_hand:
            return
        given = task.given.values if task.given else {}
        made = (each for each in arguments(task, fields.sometimes) if each.value != given.get(each.name, ()))
        if operator.own_classes and any(_may_hold(each.value, tag) for each in made):
            return  # the constructor may have put it into a template field as well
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
        """Those that a template reads; and all of them, where no code might render one."""
        strongest: dict[str, Map] = {}
        for params in params_of(task, self._dag):
            if not isinstance(params, Map):
                break
            strongest = dict.fromkeys(params.names(), params) | strongest
        for key, params in strongest.items():
            tag = next(filter(None, map(self._first_tag, texts(default_of(params.values[key])))), None)
            if tag and self._stays_in_param(task, key, templates):
                message = f"Airflow does not render the values of `params`, so `params.{key}` gives `{_short(tag)}`"
                help = "write it in a templated argument, in place of the param"
                yield Unrendered(self._site_of_params(task, params), message, help, f"params.{key}")

    def _stays_in_param(self, task: Task, key: str, templates: Sequence[Template]) -> bool:
        paths = [read.path for each in templates for read in each.outline.reads]
        if task.operator.renders_by_hand or any(
            path[-1] == "render_template" or path[0] in self._own for path in paths
        ):
            return False
        if any(path[:2] == ("params", key) for path in paths):
            return True
        return not self._may_render_by_hand and self._renders_only_fields

    @cached_property
    def _renders_only_fields(self) -> bool:
        """`@task.bash` renders the command that its function returns."""
        classes = ((task.operator, class_of(task.operator, self._index)) for task in self._dag.tasks)
        is_plain = all(info and not info.renders and operator.name != "@task.bash" for operator, info in classes)
        return is_plain and not self._dag.task_gaps

    def _site_of_params(self, task: Task, params: object) -> Site:
        for owner in (task, self._dag):
            if (setting := owner.settings.written("params")) and setting.value is params:
                return owner.site.at(setting.place)
        return task.site

    def _halved(self, task: Task, field: str, site: Site, text: str) -> Iterator[Unrendered]:
        """`{ds}` may be meant for the shell, after a `$`, or for code that calls `format`. `{ ds }` is for neither."""
        for tag in _HALVED_TAG.finditer(text):
            space, name, rest = tag.groups()
            is_for_code = field in _FOR_CODE or task.operator.own_classes
            if not self._is_airflows(name, rest) or (not space and (is_for_code or text[: tag.start()].endswith("$"))):
                continue
            start = f"{{{space}{name}"
            is_eaten = any(each.text.startswith(start) for each in self._eaten)
            if is_eaten and field in rendering_of(task, self._index).fields.always:
                message = (
                    f"Python makes single braces of the double ones here, so the task gets `{_short(tag[0])}` as it is"
                )
                help = f"in an f-string, or before `.format()`, write `{{{{{{{_short(tag[0])}}}}}}}`"
                yield Unrendered(site, message, help, field, start)

    def _first_tag(self, text: str) -> str | None:
        tags = _TAG.finditer(text) if has_jinja(text) else ()
        return next((tag[0] for tag in tags if self._is_airflows(*tag.groups())), None)

    def _has_foreign_names(self, text: str) -> bool:
        """Then it is a template that other code fills in, with some of the same names."""
        known = every_release().words("context").sometimes.union(self._macros)
        return "{%" not in text and any(name not in known for name, _ in _TAG.findall(text))

    def _is_airflows(self, name: str, rest: str) -> bool:
        return name in self._macros or _is_built_in(name, rest)


def tag_for_airflow(text: str) -> str | None:
    """The first of a text's tags, in short, if they all use Airflow's own names."""
    tags = list(_TAG.finditer(text))
    return _short(tags[0][0]) if tags and all(_is_built_in(*tag.groups()) for tag in tags) else None


def _is_built_in(name: str, rest: str) -> bool:
    return name in _names() and bool(re.match(_SHARED_NAMES.get(name, ""), rest))


@cache
def _names() -> frozenset[str]:
    return every_release().words("context").sometimes - {"conf", "exception", "reason"}  # too common to tell


def _may_hold(value: Val, tag: str) -> bool:
    return any(tag in text for text in texts(value)) or any(type(each) in _OPAQUE for each in walk(value))


def _short(tag: str) -> str:
    text = re.sub(r"\s+", " ", tag.replace(HOLE, "..."))
    return text if len(text) <= 48 else f"{text[:40]}... {text[-2:].strip()}"
