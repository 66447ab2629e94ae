"""Why Airflow would fail to render a template."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.sites import Site
from dagcheck.snapshot.templates import HOLE, Broken, Read, Template
from dagcheck.snapshot.values import Text
from dagcheck.spelling import edits, near_miss
from dagcheck.templates.scope import Scope, scope_of, setting
from dagcheck.templates.vocabulary import SUCCESSORS, Vocabulary, instead_of_member

TRAILING_SPACE = " "
_SHELL_FIELDS = ("bash_command", "command")
_INSTANCE = ("ti", "task_instance")
_CLASSES = {"datetime": datetime, "timedelta": timedelta}  # in `macros`
_RAW = "if the braces are not meant for Airflow, put them between `{% raw %}` and `{% endraw %}`"


class Fault(NamedTuple):
    site: Site
    message: str
    help: str
    subject: str
    cure: str | None = None  # for the fix: what takes the subject's place, or `TRAILING_SPACE`
    is_sure: bool = True
    is_stranger: bool = False  # the subject is a name that is like none which the template has


class _Complaint(NamedTuple):
    subject: str
    message: str
    help: str
    cure: str | None = None
    is_sure: bool = True
    is_stranger: bool = False


class Judge:
    """Of the templates in one DAG."""

    def __init__(self, dag: Dag, words: Vocabulary, is_scheduled: bool, is_undated: bool) -> None:
        """A scheduled run gets no params from a trigger. An undated one has no logical date."""
        self._dag = dag
        self._words = words
        self._is_scheduled = is_scheduled
        self._is_undated = is_undated

    def faults(self, task: Task, templates: Sequence[Template]) -> Iterator[Fault]:
        if templates and isinstance(setting(self._dag, "template_searchpath"), PurePosixPath):
            yield _lone_path(self._dag)
        scope = None
        for template in templates:
            if template.is_missing:
                yield from _missing(template, task, self._dag)
            elif template.outline.error:
                yield _broken(template, template.outline.error)
            for read in template.outline.reads:
                scope = scope or scope_of(task, self._dag)
                if complaint := self._complaint(read, scope):
                    subject, message, help, cure, is_sure, is_stranger = complaint
                    site = template.site_of(read.line, read.path[0])
                    yield Fault(site, message, help, subject, cure, is_sure, is_stranger)

    def _complaint(self, read: Read, scope: Scope) -> _Complaint | None:
        name, *inner = read.path
        if not self._words.is_complete and name not in (*self._words.other_releases, "params"):
            return None
        if read.kind != "name":
            return self._filter(read, scope)
        if not scope.is_strict or self._words.api.may_be_1:  # Airflow 1 rendered what is undefined as nothing
            return None
        if name not in self._words.context:
            return self._name(read, scope)
        if self._is_undated and name in self._words.dated and not read.is_conditional:
            return None if scope.macros is None or name in scope.macros else _undated(name)
        if inner and self._words.api.has_dropped("ti" if name in _INSTANCE else name, inner[0]):
            message = f"Airflow 3 has no `{name}.{inner[0]}`, so the task fails"
            return _Complaint(f"{name}.{inner[0]}", message, instead_of_member(inner[0]))
        if name in _INSTANCE and len(inner) == 1:
            return self._xcom(name, inner[0], read)
        if name in self._words.texts and not inner and read.is_in_arithmetic:
            return _text_arithmetic(name)
        if name in self._words.texts and not inner and read.filter in self._words.filters:
            return None if scope.filters is None or read.filter in scope.filters else _text_filter(name, read.filter)
        if name == "params" and inner:
            return self._param(inner[0], read, scope)
        if name == "macros" and inner:
            return self._macro(inner[0], read, scope)
        if name == "var":
            return _variable(inner[:1], read)
        return _text_attribute(name, inner[0]) if inner and name in self._words.texts else None

    def _filter(self, read: Read, scope: Scope) -> _Complaint | None:
        (name,) = read.path
        if read.kind == "test":
            return _Complaint(name, f"Jinja has no test `{name}`, so the task fails", "use one of Jinja's own tests")
        if scope.filters is None or name in scope.filters or name in self._words.filters:
            return None
        help = _suggest(name, (*scope.filters, *self._words.filters)) or "add it to the DAG's `user_defined_filters`"
        return _Complaint(name, f"there is no Jinja filter `{name}`, so the task fails", help)

    def _name(self, read: Read, scope: Scope) -> _Complaint | None:
        name = read.path[0]
        if scope.macros is None or name in scope.macros:
            return None
        if name in self._words.other_releases:
            message = f"your release of Airflow does not give templates `{name}`, so the task fails"
            if not (successor := SUCCESSORS.get(name)):
                return _Complaint(name, message, "work it out from `logical_date`, or define it as a macro")
            help = f"use `{successor.jinja}`" + ("" if successor.is_equal else ", and check that it is what you mean")
            return _Complaint(name, message, help, None if self._is_undated else successor.jinja)
        help = _suggest(name, (*self._words.context, *scope.macros))
        # The branch that uses it may depend on a macro, and be taken only by the DAGs that define both.
        if not help and (read.follows_hole or (read.is_conditional and scope.macros)):
            return None
        if not help and name in (scope.params or ()):
            help = f"write `params.{name}`"
        if not help and name in self._words.macros:
            help = f"write `macros.{name}`"
        message = f"nothing defines `{name}` for this template, so the task fails"
        return _Complaint(name, message, help or f"add it to `user_defined_macros`; {_RAW}", is_stranger=not help)

    def _param(self, key: str, read: Read, scope: Scope) -> _Complaint | None:
        if scope.params is None or key in scope.params or hasattr(dict, key) or key in ("dump", "get_param"):
            return None
        is_sure = self._is_scheduled and not (read.is_conditional or read.follows_hole)
        slips = slips_for(key, scope.params)
        if not (is_sure or slips):
            return None
        help = _suggest(key, slips or scope.params) or "declare it in `params`, or read it with `params.get`"
        outcome = "the task fails" if is_sure else "the task fails unless a trigger passes it"
        message = f"neither the task nor its DAG has the param `{key}`, so {outcome}"
        return _Complaint(f"params.{key}", message, help, is_sure=is_sure)

    def _xcom(self, owner: str, method: str, read: Read) -> _Complaint | None:
        if method != "xcom_pull" and (_is_slip(method, "xcom_pull") or method == "pull_xcom"):
            message = f"`{owner}` has no `{method}`, so the task fails"
            return _Complaint(f"{owner}.{method}", message, "did you mean `xcom_pull`?")
        known = self._words.of_xcom_pull
        if method == "xcom_pull" and known and (wrong := [each for each in read.keywords if each not in known]):
            help = _suggest(wrong[0], known) or "delete the argument"
            return _Complaint(f"xcom_pull({wrong[0]})", f"`xcom_pull` takes no `{wrong[0]}`, so the task fails", help)
        return None

    def _macro(self, name: str, read: Read, scope: Scope) -> _Complaint | None:
        """A plugin's macros lie one level down, under the plugin's name."""
        macros = self._words.macros
        may_be_plugin = len(read.path) > 2 or not (read.is_called or name in (scope.macros or ()))
        if name in macros:
            return self._use_of_macro(name, read)
        if may_be_plugin and not slips_for(name, macros):
            return None
        help = _suggest(name, macros) or f"a plugin's macro is `macros.<plugin>.{name}`, and a DAG's own just `{name}`"
        return _Complaint(f"macros.{name}", f"Airflow has no macro `macros.{name}`, so the task fails", help)

    def _use_of_macro(self, name: str, read: Read) -> _Complaint | None:
        if inner := read.path[2:3]:
            if name not in _CLASSES or hasattr(_CLASSES[name], inner[0]):
                return None
            message = f"`macros.{name}` is the class, and has no `{inner[0]}`, so the task fails"
            help = f"write `macros.{inner[0]}`" if inner[0] in _CLASSES else "use a name that it has"
            return _Complaint(f"macros.{name}.{inner[0]}", message, help)
        signatures = self._words.signatures_of(name)
        if read.positional is None or not signatures:
            return None
        if not all(each.mismatch(read.positional, read.keywords) for each in signatures):
            return None
        message = f"the arguments do not fit `macros.{name}`, so the task fails"
        return _Complaint(f"macros.{name}()", message, f"it takes `{', '.join(signatures[0].keywords)}`")


def _undated(name: str) -> _Complaint:
    message = f"in Airflow 3 a run that an asset starts has no logical date and no `{name}`, so the task fails"
    return _Complaint(name, message, "use `dag_run.run_after`, as in `{{ dag_run.run_after | ds }}`")


def _variable(inner: list[str], read: Read) -> _Complaint | None:
    if not inner and read.is_called:
        return _Complaint("var", "Airflow's `var` cannot be called, so the task fails", f"write `var.value.x`; {_RAW}")
    if not inner or inner[0] in ("value", "json") or (hasattr(dict, inner[0]) and len(read.path) == 2):
        return None
    help = _suggest(inner[0], ("value", "json")) or f"write `var.value.{inner[0]}`"
    return _Complaint(f"var.{inner[0]}", "`var` holds only `value` and `json`, so the task fails", help)


def _text_attribute(name: str, attribute: str) -> _Complaint | None:
    if hasattr(str, attribute):
        return None
    help = "use `logical_date`, which is a date and time"
    return _Complaint(f"{name}.{attribute}", f"`{name}` is text and has no `{attribute}`, so the task fails", help)


def _text_filter(name: str, filter: str) -> _Complaint:
    message = f"`{name}` is text, and the filter `{filter}` needs a date, so the task fails"
    return _Complaint(f"{name}|{filter}", message, f"write `logical_date | {filter}`")


def _text_arithmetic(name: str) -> _Complaint:
    message = f"`{name}` is text, and this arithmetic needs a date, so the task fails"
    return _Complaint(f"{name}-", message, "use `logical_date`, or `macros.ds_add(ds, days)`")


def slips_for(name: str, choices: Iterable[str]) -> list[str]:
    return [each for each in sorted(choices) if _is_slip(name, each)]


def _is_slip(name: str, meant: str) -> bool:
    """Strict enough to accuse on: `part1` beside `part2` is no slip."""
    return len(meant) >= 4 and re.sub(r"\d", "", name) != re.sub(r"\d", "", meant) and edits(name, meant, 1) <= 1


def _suggest(name: str, choices: Iterable[str]) -> str:
    return f"did you mean `{meant}`?" if (meant := near_miss(name, choices)) else ""


def _lone_path(dag: Dag) -> Fault:
    written = dag.settings.written("template_searchpath")
    message = "`template_searchpath` is a `Path`, so Airflow can render no template of this DAG"
    return Fault(dag.site.at(written and written.place), message, "put it in a list, or in `str()`", "Path")


def _broken(template: Template, error: Broken) -> Fault:
    what = "this template" if template.path else f"`{template.field}`"
    where = f" on its line {error.line}" if "\n" in template.text.strip() and not template.path else ""
    message = f"Jinja cannot parse {what}{where}, so the task fails: {error.message.replace(HOLE, '...')}"
    return Fault(template.site_of(error.line), message, f"fix the template; {_RAW}", template.field)


def _missing(template: Template, task: Task, dag: Dag) -> Iterator[Fault]:
    name, ending = template.text.replace(HOLE, "..."), template.text.rpartition(".")[2]
    is_command = name.startswith("/") or len(name.split()) > 1 or not task.arguments.lacks("cwd")
    if template.field in _SHELL_FIELDS and is_command:
        message = (
            f"`{template.field}` ends in `.{ending}`, so Airflow takes it for a template file and fails to find it"
        )
        cure = TRAILING_SPACE if isinstance(task.settings.value(template.field), (str, Text)) else None
        yield Fault(template.site, message, "put a space after it, to have it run as it is", template.field, cure)
    elif len(name.split()) > 1 or "://" in name:
        message = f"a text in `{template.field}` ends in `.{ending}`, so Airflow takes it for a template file and fails"
        yield Fault(template.site, message, "wrap it in `literal()`, or change how it ends", template.field)
    elif all(each.kind != "test" for each in task.site.guard - dag.site.guard):  # it may ask if the file is there
        help = "give its path from the DAG file's folder, or from a folder in `template_searchpath`"
        help += "; `..` is not allowed" if ".." in name.split("/") else ""
        yield Fault(template.site, f"Airflow does not find the template file `{name}`, so the task fails", help, name)
