"""Reading the `policies` and `banned` settings, with errors that name the key."""

from __future__ import annotations

import datetime
import re
from collections.abc import Collection, Iterator
from math import isnan
from typing import get_args

from dagcheck.datafiles import load
from dagcheck.errors import UsageError
from dagcheck.findings import LEVELS, Place
from dagcheck.project.policies import Ban, Constraint, Policy, Selector, Target, Test, TestName
from dagcheck.project.settings_file import Table, suggestion
from dagcheck.spelling import near_miss

POLICY_KEYS = ("name", "message", "level", "where", "unless", "dag", "task")
SELECTOR_KEYS = ("path", "dag-id", "tag", "operator")  # in the order of Selector's fields
TESTS: tuple[TestName, ...] = get_args(TestName)
POLICY_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"  # one word, so that a comment can name it
BANNED_NAME = r"\w+(\.\w+)*"


def read_policies(table: Table, taken: Collection[str]) -> tuple[Policy, ...]:
    """`taken` holds the rules' names and codes in lower case, which no policy may have."""
    policies: dict[str, Policy] = {}
    for entry in _tables(table, "policies", f"a list of tables, each under [[{table.prefix}policies]]"):
        name = entry.get("name", "a string", str)
        if name is None:
            entry.allow_only(POLICY_KEYS)
            raise UsageError(f"{entry.where('name')} is missing; every policy needs a name")
        if not re.fullmatch(POLICY_NAME, name):
            raise entry.wrong("name", 'one word, such as "prod-retries"')
        if name.lower() in policies or name.lower() in taken:
            raise UsageError(f"{entry.where('name')}: there is already a rule or a policy called `{name}`")
        named = Table(entry.values, table.file, f"{table.prefix}policies[{name}].")
        policies[name.lower()] = _policy(named, name, _place_of(name, table))
    return tuple(policies.values())


def read_bans(table: Table) -> tuple[Ban, ...]:
    return tuple(_bans(table.table("banned"), ""))


def _bans(table: Table, start: str) -> Iterator[Ban]:
    for key, value in table.values.items():
        if not re.fullmatch(BANNED_NAME, key):
            raise UsageError(f'{table.where(key)} must be a dotted name, such as "os.system" or "pandas"')
        if isinstance(value, dict) and value:  # what TOML makes of a dotted name without quotes
            if wrapper := value.keys() & {"msg", "message"}:
                raise table.wrong(key, f"the advice itself, without `{wrapper.pop()}`")
            yield from _bans(table.table(key), f"{start}{key}.")
        else:
            yield Ban(start + key, table.get(key, "a string that says what to use instead", str))


def _tables(table: Table, key: str, expected: str) -> list[Table]:
    entries = table.get(key, expected, list) or []
    if not all(isinstance(entry, dict) for entry in entries):
        raise table.wrong(key, expected)
    return [Table(entry, table.file, f"{table.prefix}{key}[{number}].") for number, entry in enumerate(entries, 1)]


def _place_of(name: str, table: Table) -> Place:
    """TOML parsers keep no positions, so the name is looked for in the text."""
    start = max(table.text.find("policies"), 0)
    pattern = rf"""\bname["']?[ \t]*=[ \t]*["']{re.escape(name)}["']"""
    if not (found := re.compile(pattern).search(table.text, start)):
        return Place(table.file, 1, 1, 1, 1)
    line = table.text.count("\n", 0, found.start()) + 1
    column = found.start() - table.text.rfind("\n", 0, found.start())
    return Place(table.file, line, column, line, column + len(found[0]))


def _policy(table: Table, name: str, place: Place) -> Policy:
    table.allow_only(POLICY_KEYS)
    where = _selector(table.table("where"))
    if isinstance(table.values.get("unless"), list):
        exemptions = _tables(table, "unless", "a table, or a list of tables")
    else:
        exemptions = [table.table("unless")]
    constraints = [
        constraint
        for target in get_args(Target)
        for argument in _arguments(table.table(target), target, is_for_operator=bool(where.operators))
        for constraint in _constraints(table.table(target), argument, target, ())
    ]
    if not constraints:
        example = "`task.retries = { min = 2 }`"
        raise UsageError(f"{table.where('dag')} or `task` is missing; a policy needs a test, such as {example}")
    return Policy(
        name,
        table.get("message", "a string", str) or "",
        table.choice("level", LEVELS) or "error",
        where,
        tuple(filter(any, map(_selector, exemptions))),
        tuple(constraints),
        place,
    )


def _selector(table: Table) -> Selector:
    table.allow_only(SELECTOR_KEYS)
    return Selector(*(_patterns(table, key) if key in table.values else () for key in SELECTOR_KEYS))


def _patterns(table: Table, key: str) -> tuple[str, ...]:
    value = table.get(key, "a string, or a list of strings", str, list)
    patterns = (value,) if isinstance(value, str) else table.strings(key)
    if not patterns or not all(patterns):
        raise UsageError(f"{table.where(key)} is empty, so it would match nothing")
    if key == "path":
        from pathspec import GitIgnoreSpec

        try:
            GitIgnoreSpec.from_lines(patterns)
        except (ValueError, re.error) as error:
            raise table.wrong(key, "a pattern as in .gitignore") from error
    return patterns


def _arguments(table: Table, target: Target, is_for_operator: bool) -> Iterator[str]:
    """A DAG's arguments are all known. An operator may have any, so there only a slip for a common one is refused."""
    known = {each: load("schema.json")["definitions"][each]["properties"] for each in get_args(Target)}
    for name in table.values:
        if name not in known[target]:
            meant = near_miss(name, known[target])
            if target == "dag" and name in known["task"]:
                hint = f"; tasks have it, so write `task.{name}` or `dag.default_args.{name}`"
            elif target == "dag":
                hint = suggestion(name, known[target]) or "; a DAG has no such argument"
            elif meant and not is_for_operator:
                hint = f"; did you mean `{meant}`? If one operator has it, name that in `where`"
            else:
                hint = ""
            if hint:
                raise UsageError(f"{table.file}: unknown argument `{table.prefix}{name}`{hint}")
        yield name


def _constraints(parent: Table, key: str, target: Target, keys: tuple[str, ...]) -> Iterator[Constraint]:
    """A key that is not a test, and holds a table, is a key inside the argument."""
    if not isinstance(parent.values[key], dict) or not parent.values[key]:
        raise parent.wrong(key, 'a table of tests, such as { required = true } or { equals = "x" }')
    table, keys = parent.table(key), (*keys, key)
    inner = [name for name, value in table.values.items() if name not in TESTS and isinstance(value, dict)]
    own = Table({name: value for name, value in table.values.items() if name not in inner}, table.file, table.prefix)
    own.allow_only(TESTS)
    is_optional = own.get("required", "true or false", bool) is False
    tests = [_test(own, name) for name in TESTS if name in own.values and not (is_optional and name == "required")]
    if is_optional and not tests:
        raise UsageError(f'{own.where("required")} is false and stands alone; to forbid a value, write `equals = ""`')
    low, high = own.values.get("min"), own.values.get("max")
    if low is not None and high is not None and (_is_date(low) != _is_date(high) or low > high):
        raise own.wrong("max", f"at least `min`, which is {low}")
    if tests:
        yield Constraint(target, keys, tuple(tests), is_optional)
    for name in inner:
        yield from _constraints(table, name, target, keys)


def _test(table: Table, name: TestName) -> Test:
    value = table.values[name]
    if name in ("min", "max"):
        expected = "a number (of seconds, for a duration) or a date"
        if not _is_date(table.get(name, expected, int, float, datetime.date)) and isnan(value):
            raise table.wrong(name, expected)
    elif name == "matches":
        try:
            re.compile(table.get(name, "a regular expression in a string", str))
        except (re.error, OverflowError, RecursionError) as error:
            raise table.wrong(name, "a regular expression", f" ({error})") from error
    elif name == "contains":
        return Test(name, _patterns(table, name))
    elif name in ("one-of", "none-of"):
        if not table.get(name, 'a list, such as ["a", "b"]', list):
            raise table.wrong(name, "a list with something in it")
        return Test(name, tuple(value))
    return Test(name, (value,))


def _is_date(value: object) -> bool:
    return isinstance(value, datetime.date)
