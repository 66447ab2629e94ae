"""The reader of the settings, its errors for policies, and the JSON Schema that must agree with it."""

import json
import re
import runpy
import sys
from pathlib import Path

import jsonschema
import pytest

from dagcheck.datafiles import load
from dagcheck.errors import UsageError
from dagcheck.project.load import load_project
from dagcheck.project.settings import KEYS
from dagcheck.rules import RULES

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

REPOSITORY = Path(__file__).parents[2]
POLICY = '[[policies]]\nname = "owned"\n'
TESTED = POLICY + "dag.tags = { required = true }\n"

# Each with what its error must say.
MISTAKES = {
    'policies = "owned"': "`policies` must be a list of tables",
    '[policies]\nname = "owned"': "each under [[policies]]",
    "[[policies]]\ndag.tags = { required = true }": "`policies[1].name` is missing",
    '[[policies]]\nnmae = "owned"': "`policies[1].nmae`; did you mean `name`?",
    TESTED.replace("owned", "two words"): "`policies[1].name` must be one word",
    POLICY: "`policies[owned].dag` or `task` is missing",
    TESTED + 'level = "fatal"': "`policies[owned].level` must be one of",
    TESTED + "message = 3": "`policies[owned].message` must be a string",
    TESTED + "tasks.retries = { min = 1 }": "`policies[owned].tasks`; did you mean `task`?",
    TESTED + 'where = { dag_id = "a" }': "`policies[owned].where.dag_id`; did you mean `dag-id`?",
    TESTED + 'where = "dags/"': "`policies[owned].where` must be a table",
    TESTED + "where = { tag = [] }": "`policies[owned].where.tag` is empty",
    TESTED + "unless = [{ tag = 1 }]": "`policies[owned].unless[1].tag` must be a string",
    POLICY + "dag.tgas = { required = true }": "`policies[owned].dag.tgas`; did you mean `tags`?",
    POLICY + "dag.owner = { required = true }": "write `task.owner` or `dag.default_args.owner`",
    POLICY + "task.retries = 2": "`policies[owned].task.retries` must be a table of tests",
    POLICY + "task.retries = {}": "`policies[owned].task.retries` must be a table of tests",
    POLICY + "task.retries = { minimum = 2 }": "`policies[owned].task.retries.minimum`; did you mean `min`?",
    POLICY + 'task.retries = { min = "2" }': "`policies[owned].task.retries.min` must be a number",
    POLICY + "task.retries = { max = true }": "`policies[owned].task.retries.max` must be a number",
    POLICY + 'task.owner = { one-of = "me" }': "`policies[owned].task.owner.one-of` must be a list",
    POLICY + "task.owner = { none-of = [] }": "`policies[owned].task.owner.none-of` must be a list with something",
    POLICY + 'task.owner = { required = "yes" }': "`policies[owned].task.owner.required` must be true or false",
    POLICY + "task.owner = { contains = 1 }": "`policies[owned].task.owner.contains` must be a string",
    POLICY + "dag.default_args.retries = { least = 2 }": "`policies[owned].dag.default_args.retries.least`",
    'banned = ["os.system"]': "`banned` must be a table",
    'banned = { "os.system" = true }': "`banned.os.system` must be a string",
    'banned = { "os.system()" = "no" }': "`banned.os.system()` must be a dotted name",
}
# What a schema cannot tell.
SUBTLE_MISTAKES = {
    TESTED + TESTED: "`policies[2].name`: there is already a rule or a policy called `owned`",
    TESTED.replace("owned", "heavy-import"): "there is already a rule",
    TESTED + 'where = { path = "!" }': "`policies[owned].where.path` must be a pattern",
    POLICY + "task.retires = { min = 2 }": "`policies[owned].task.retires`; did you mean `retries`?",
    POLICY + "task.retries = { min = 3, max = 2 }": "`policies[owned].task.retries.max` must be at least `min`",
    POLICY + "task.retries = { min = nan }": "`policies[owned].task.retries.min` must be a number",
    POLICY + 'task.owner = { matches = "(" }': "`policies[owned].task.owner.matches` must be a regular expression",
    POLICY + "task.owner = { required = false }": "`policies[owned].task.owner.required` is false and stands alone",
    'banned = { "os.system".msg = "no" }': "must be the advice itself, without `msg`",
}
SOUND = [
    TESTED
    + 'level = "note"\nmessage = "m"\nwhere = { path = "a/", dag-id = ["a", "b*"], tag = "t", operator = "@task" }',
    TESTED + 'unless = [{ tag = "a" }, { path = "b" }]',
    POLICY + 'task.image = { matches = "a.*", contains = ["a", "b"], required = false }',
    POLICY + 'where.operator = "Poller"\ntask.poll = { equals = 1 }',
    POLICY + "dag.start_date = { min = 2020-01-01 }\ndag.default_args = { required = true, retries = { max = 3.5 } }",
    'banned = { "os.system" = "no", pandas = "", os.popen = "no" }',
]
# Every setting is given each of these in turn, as is every key of the tables among them.
VALUES = [
    "true",
    "0",
    "3",
    "2.5",
    "-1",
    '"3"',
    '"error"',
    '"glob"',
    '"off"',
    "[]",
    "[1]",
    '["dags"]',
    '["DAG1"]',
    '["a.b"]',
    "{}",
]


@pytest.fixture
def read(write):
    def run(text):
        return load_project(
            write({"dagcheck.toml": text, "dags/a.py": "", "DAG1/a.py": "", "a.b/a.py": ""}), rules=RULES
        )

    return run


def fits_schema(text):
    document = json.loads(json.dumps(tomllib.loads(text), default=str))  # editors give a date as its text
    return jsonschema.Draft7Validator(load("schema.json")).is_valid(document)


@pytest.mark.parametrize(("text", "error"), [*MISTAKES.items(), *SUBTLE_MISTAKES.items()])
def test_a_mistake_is_an_error_that_names_the_key(text, error, read):
    with pytest.raises(UsageError, match=re.escape(error)):
        read(text)
    assert fits_schema(text) == (text in SUBTLE_MISTAKES)


@pytest.mark.parametrize("text", SOUND)
def test_sound_settings_load_and_fit_the_schema(text, read):
    settings = read(text).settings
    assert settings.policies or [ban.name for ban in settings.bans] == ["os.system", "pandas", "os.popen"]
    assert fits_schema(text)


def test_a_policy_knows_its_line(write):
    text = '[project]\r\nname = "owned"\r\n\r\n' + TESTED.replace("[[", "[[tool.dagcheck.").replace("\n", "\r\n")
    [policy] = load_project(write({"pyproject.toml": text.encode("utf-8-sig")}), rules=RULES).settings.policies
    assert policy.place[:5] == ("pyproject.toml", 5, 1, 5, 15)


def every_key():
    properties = load("schema.json")["properties"]
    inner = [f"{name}.{key}" for name, each in properties.items() for key in each.get("properties", ())]
    tables = ("levels", "per-path-ignores", "costly-calls", "cluster", "banned")
    return [*KEYS, *inner, "unknown", "levels.heavy-import", *(f"{table}.unknown" for table in tables)]


@pytest.mark.parametrize("key", every_key())
def test_the_schema_accepts_just_what_the_reader_does(key, read):
    for value in VALUES:
        try:
            is_read = bool(read(f"{key} = {value}"))
        except UsageError:
            is_read = False
        assert fits_schema(f"{key} = {value}") == is_read, value


def test_the_shipped_schema_is_current_and_has_every_setting():
    schema = runpy.run_path(str(REPOSITORY / "scripts/generate_schema.py"))["schema"]()
    jsonschema.Draft7Validator.check_schema(schema)
    assert load("schema.json") == schema, "run scripts/generate_schema.py"
    assert list(schema["properties"]) == list(KEYS)
