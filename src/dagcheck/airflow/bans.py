"""Noting each use of a name that the settings ban."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from dagcheck.airflow.names import TASK_DECORATOR
from dagcheck.api.index import canonical_name, every_release, index_for
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Class, Function, Module, Outside, Value
from dagcheck.project.policies import Ban
from dagcheck.project.types import Project
from dagcheck.snapshot.events import Banned
from dagcheck.snapshot.sites import Span

_CLASS = re.compile(r"(airflow(?:\.[a-z_]\w*)*\.([A-Z]\w*))(.*)")


class Bans:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._bans = project.settings.bans
        self._roots = {root for folder in project.folders for root in folder.import_roots}
        self._on_origin = cache(self._find_on_origin)
        self._on_member = cache(self._find_on_member)

    def using(self, m: Machine, value: Value, span: Span, member: str = "") -> None:
        """The code calls, reads or inherits from a value, or reads a member of one of the project's modules."""
        if type(value) is Outside:
            found = self._on_origin(value.origin)
        elif type(value) is Module:
            found = self._on_member(value.path, value.name, member, span.path)
        elif type(value) is Function and value.closure.parent is None and value.body is None:
            module = value.closure.module
            found = self._on_member(module.path, module.name, value.code.name, span.path)
        elif type(value) is Class and value.scope:
            module = value.scope.module
            found = self._on_member(module.path, module.name, value.name, span.path)
        else:
            return
        for ban in found:
            m.note(Banned(ban.name, m.moment(span)))

    def importing(self, m: Machine, origin: str, span: Span) -> None:
        for ban in self._on_origin(origin):
            m.note(Banned(ban.name, m.moment(span), is_import=True))

    def _find_on_origin(self, origin: str) -> list[Ban]:
        """What a call returns is no longer the name, but a method may be banned by itself."""
        name = re.sub(r"(\.[A-Z]\w*)\(\)\.", r"\1.", origin)
        if "(" in name or "[" in name:
            return []
        found = [ban for ban in self._bans if self._covers(ban, name)]
        return found if name == origin else [ban for ban in found if not self._covers(ban, origin.partition("(")[0])]

    def _covers(self, ban: Ban, name: str) -> bool:
        if _is_within(name, ban.name) or name == f"builtins.{ban.name}":
            return True
        if not (name.startswith("airflow.") and ban.name.startswith("airflow.")):
            return False
        # The point of a ban may be the very path by which the name is imported.
        named = _CLASS.fullmatch(name)
        module = (named[1] if named else name).rpartition(".")[0]
        if module != "airflow" and re.search(rf"(?<![\w.]){re.escape(module)}(?!\w|\.[a-z_]\w*\.)", ban.advice):
            return False
        if _is_within(_usual_name(name), _usual_name(ban.name)):
            return True
        if named:
            homes = index_for(self._project.airflow, self._project.requirements).definitions(named[1])
            return bool(homes) and all(_is_within(home, ban.name) for home in homes)
        return _is_same_function(name, ban.name)

    def _find_on_member(self, path: str, module: str, member: str, user: str) -> list[Ban]:
        """What is banned may go on using itself."""
        names = [f"{each}.{member}" for each in (module, *self._module_names(path))]
        found = (ban for ban in self._bans if user != path and any(_is_within(name, ban.name) for name in names))
        return [ban for ban in found if not any(_is_within(name, ban.name) for name in self._module_names(user))]

    def _module_names(self, path: str) -> Iterator[str]:
        stem = path.removesuffix(".py").removesuffix("/__init__")
        for root in self._roots:
            if not root or stem.startswith(f"{root}/"):
                yield stem.removeprefix(root).lstrip("/").replace("/", ".")


def _is_within(name: str, banned: str) -> bool:
    return f"{name}.".startswith(f"{banned}.")


def _usual_name(name: str) -> str:
    """One name for all the paths of a class. An old name that now stands for another class stays itself."""
    if named := _CLASS.fullmatch(name):
        usual = canonical_name(named[1])
        return f"{usual.rpartition('.')[0]}.{named[2]}{named[3]}"
    return TASK_DECORATOR.sub("airflow.sdk.task", name)


def _is_same_function(one: str, other: str) -> bool:
    """The index does not say where a function is defined, so its name and a signature must agree."""
    if one.rpartition(".")[2] != other.rpartition(".")[2] or ".providers." in one + other:
        return False
    return not set(every_release().signatures(one)).isdisjoint(every_release().signatures(other))
