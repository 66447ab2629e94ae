"""A team's own rules for its DAGs and tasks, as the settings state them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from dagcheck.findings import Level, Place
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    import datetime

Target = Literal["dag", "task"]
TestName = Literal["required", "equals", "one-of", "none-of", "matches", "contains", "min", "max"]
# As TOML gives it.
Operand: TypeAlias = "str | float | datetime.date | datetime.time | Sequence[Operand] | Mapping[str, Operand]"


class Selector(NamedTuple):
    """Each field that has patterns must match one of them."""

    paths: tuple[str, ...] = ()
    dag_ids: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()


class Test(NamedTuple):
    name: TestName
    operands: tuple[Operand, ...]  # several for `one-of`, `none-of` and `contains`


class Constraint(NamedTuple):
    """What one argument must be like."""

    target: Target
    keys: tuple[str, ...]  # the argument, and then any keys inside it: ("default_args", "retries")
    tests: tuple[Test, ...]
    is_optional: bool = False  # the tests apply only if it has a value

    @property
    def name(self) -> str:
        return ".".join((self.target, *self.keys))


class Policy(NamedTuple):
    name: str
    message: str
    level: Level
    where: Selector
    unless: tuple[Selector, ...]  # each exempts what it matches
    constraints: tuple[Constraint, ...]
    place: Place  # in the settings file


class Ban(NamedTuple):
    name: str  # dotted
    advice: str
