"""The user's choices of rules and costs, from the settings file and the flags."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from dagcheck.errors import UsageError
from dagcheck.findings import LEVELS, Level
from dagcheck.project.settings_file import Table, suggestion
from dagcheck.project.types import Settings

KEYS = (
    "dag-folders",
    "import-roots",
    "airflow-version",
    "select",
    "ignore",
    "levels",
    "per-path-ignores",
    "fail-on",
    "costly-calls",
    "heavy-imports",
    "environment-variables",
    "cluster",
    "policies",
    "banned",
)
COST_KINDS = (
    "variable",
    "connection",
    "metadata-db",
    "network",
    "database",
    "subprocess",
    "data-load",
    "sleep",
    "setup",
)
CALL_PATTERN = r"[\w*]+(\(\))*(\.[\w*]+(\(\))*)*\.[\w*]+"
MODULE_NAME = r"\w+(\.\w+)*"


class Rule(Protocol):
    """What settings need to know of a rule."""

    @property
    def code(self) -> str: ...

    @property
    def level(self) -> Level | None: ...


Rules = Mapping[str, Rule]  # by name


def read_settings(
    table: Table, rules: Rules, select: Sequence[str], ignore: Sequence[str], fail_on: Level | None
) -> Settings:
    table.allow_only(KEYS)
    by_path = table.table("per-path-ignores")
    calls = table.table("costly-calls")
    calls.allow_only(COST_KINDS)
    configured_fail_on = table.choice("fail-on", LEVELS)
    settings = Settings(
        levels=_levels(table, rules, select, ignore),
        per_path_ignores={
            pattern: _rule_names(by_path.strings(pattern), rules, by_path.where(pattern)) for pattern in by_path.values
        },
        fail_on=fail_on or configured_fail_on or "warning",
        costly_calls={
            kind: _names(calls, kind, CALL_PATTERN, 'a dotted name such as "acme.Client().fetch_*"')
            for kind in calls.values
        },
        heavy_imports=_names(table, "heavy-imports", MODULE_NAME, 'a module name such as "acme.models"'),
        environment_variables=table.strings("environment-variables"),
    )
    if "policies" not in table.values and "banned" not in table.values:
        return settings
    from dagcheck.project.policy_tables import read_bans, read_policies

    taken = {word.lower() for name, rule in rules.items() for word in (name, rule.code)}
    return settings._replace(policies=read_policies(table, taken), bans=read_bans(table))


def _levels(table: Table, rules: Rules, select: Sequence[str], ignore: Sequence[str]) -> dict[str, Level]:
    """The rules that are on. `--select` overrides what the file turns on or off; `--ignore` adds to it."""
    levels = {name: rule.level for name, rule in rules.items()}
    ignored = set(_rule_names(table.strings("ignore"), rules, table.where("ignore")))
    configured = table.table("levels")
    for key in configured.values:
        level = configured.choice(key, (*LEVELS, "off"))
        for name in _rule_names([key], rules, table.where("levels")):
            if level == "off":
                ignored.add(name)
            else:
                levels[name] = level

    selected = _rule_names(table.strings("select"), rules, table.where("select"))
    if select:
        selected, ignored = _rule_names(select, rules, "--select"), set()
    ignored.update(_rule_names(ignore, rules, "--ignore"))
    wanted = set(selected or (name for name, level in levels.items() if level)) - ignored
    return {name: level or "note" for name, level in levels.items() if name in wanted}


def _rule_names(words: Iterable[str], rules: Rules, where: str) -> tuple[str, ...]:
    """Each word is a rule's name, its code, or the start of several codes, such as DAG1."""
    names: list[str] = []
    for word in words:
        is_code = re.fullmatch(r"DAG\d*", word.upper())
        matches = [
            name for name, rule in rules.items() if name == word or (is_code and rule.code.startswith(word.upper()))
        ]
        if not matches:
            hint = suggestion(word, [*rules, *(rule.code for rule in rules.values())])
            raise UsageError(f"{where}: unknown rule `{word}`{hint or '; `dagcheck explain` lists the rules'}")
        names += matches
    return tuple(dict.fromkeys(names))


def _names(table: Table, key: str, shape: str, expected: str) -> tuple[str, ...]:
    names = table.strings(key)
    for name in names:
        if not re.fullmatch(shape, name):
            raise UsageError(f"{table.where(key)}: `{name}` must be {expected}")
    return names
