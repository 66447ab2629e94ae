"""Write src/dagcheck/schema.json, the JSON Schema of the settings. Run it after adding a rule or a setting."""

import json
from pathlib import Path

from dagcheck.api.index import BASE_SENSOR, DAG, index_for
from dagcheck.findings import LEVELS
from dagcheck.project import cluster, policy_tables, settings
from dagcheck.project.types import Requirements
from dagcheck.project.version import UNKNOWN as EVERY_AIRFLOW
from dagcheck.rules import RULES

TARGET = Path(__file__).parent.parent / "src/dagcheck/schema.json"
STRING = {"type": "string"}


def described(description, schema):
    return {"description": description, **schema}


def reference(name):
    return {"allOf": [{"$ref": f"#/definitions/{name}"}]}  # beside a bare `$ref`, a description would be ignored


def table(properties, **more):
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def matching(pattern):
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def one_or_more(item):
    return {"anyOf": [item, array(item, minItems=1)]}


PATTERNS = one_or_more({"type": "string", "minLength": 1})


def rule():
    codes = {rule.code[:length] for rule in RULES.values() for length in range(3, 7)}
    return {"enum": [*RULES, *sorted(codes), *sorted(map(str.lower, codes))]}


def cluster_option(option):
    shapes = {
        "flag": {"type": "boolean"},
        "count": {"type": "integer", "minimum": 1},
        "retries": {"type": "integer", "minimum": 0},
        "text": STRING,
        "seconds": {"type": "number", "exclusiveMinimum": 0},
        "syntax": {"enum": list(cluster.IGNORE_SYNTAXES)},
    }
    unit = ", in seconds" * (option.kind == "seconds")
    return described(f"Airflow's [{option.sections[0]}] {option.name}{unit}", shapes[option.kind])


def arguments(origin):
    """Those of any release."""
    names = {name for name in index_for(EVERY_AIRFLOW, Requirements()).parameters(origin) if name[0] != "_"}
    names.discard("context")  # a mixin's, which no task's keywords reach
    return {name: {"$ref": "#/definitions/tests"} for name in sorted(names)}


def tests():
    bound = {"anyOf": [{"type": "number"}, matching(r"\d{4}-\d\d-\d\d")]}
    each = {
        "required": described("true: it must be set, and not empty. false: test it only if it is", {"type": "boolean"}),
        "equals": described('It must be this. "" and [] also stand for None', {}),
        "one-of": described("It, or each item of a list, must be one of these", array({}, minItems=1)),
        "none-of": described("It, or each item of a list, must be none of these", array({}, minItems=1)),
        "matches": described("It, or each item of a list, must match this regular expression", STRING),
        "contains": described("An item of a list, a key of a dict, or a part of a text. * is any text", PATTERNS),
        "min": described("The lowest number, seconds, date or length", bound),
        "max": described("The highest number, seconds, date or length", bound),
    }
    return table(each, minProperties=1, additionalProperties={"$ref": "#/definitions/tests"})


def policy():
    each = {
        "name": described("Names it in findings, comments and `dagcheck explain`", matching(policy_tables.POLICY_NAME)),
        "message": described("Shown to whoever breaks the policy", STRING),
        "level": described("The level of its findings", {"enum": list(LEVELS), "default": "error"}),
        "where": described("Apply it only to the DAGs or tasks that match all of this", reference("selector")),
        "unless": described(
            "Exempt what matches this", {"anyOf": [reference("selector"), array(reference("selector"))]}
        ),
        "dag": described("Tests of a DAG's arguments", reference("dag")),
        "task": described("Tests of a task's arguments", reference("task")),
    }
    return table(each, required=["name"], anyOf=[{"required": ["dag"]}, {"required": ["task"]}])


def definitions():
    tested = reference("tests")
    selector = {
        "path": described("The DAG file, as a pattern in .gitignore", PATTERNS),
        "dag-id": described("The DAG's id. * is any text", PATTERNS),
        "tag": described("One of the DAG's tags. * is any text", PATTERNS),
        "operator": described("The task's class, one that it inherits from, or a decorator such as @task", PATTERNS),
    }
    task = {
        "id": described("The task's id, with its group's prefix", tested),
        "operator": described("The name of the task's class, or of its decorator", tested),
        **arguments(BASE_SENSOR),
    }
    banned = {"anyOf": [STRING, {**reference("banned"), "minProperties": 1}]}
    return {
        "rule": rule(),
        "policy": policy(),
        "selector": table(selector),
        "dag": table({"id": described("The DAG's id", tested), **arguments(DAG)}),
        "task": table(task, additionalProperties=tested),
        "tests": tests(),
        "banned": table({}, propertyNames=matching(policy_tables.BANNED_NAME), additionalProperties=banned),
    }


def schema():
    rules = array(reference("rule"))
    calls = array(matching(settings.CALL_PATTERN))
    each = {
        "dag-folders": described("The folders that Airflow scans, relative to the root", array(STRING)),
        "import-roots": described("More folders to look up imports in, after the DAG folder", array(STRING)),
        "airflow-version": described('The Airflow that you run: "2.10", or "3"', matching(r"[23](\.\d+(\.\w+)?)?")),
        "select": described("Run only these rules", rules),
        "ignore": described("Do not run these rules", rules),
        "levels": described(
            "A level for each rule",
            table({}, propertyNames=reference("rule"), additionalProperties={"enum": [*LEVELS, "off"]}),
        ),
        "per-path-ignores": described(
            "For a pattern as in .gitignore, the rules that are not reported there",
            table({}, additionalProperties=rules),
        ),
        "fail-on": described(
            "The mildest level that gives exit status 1", {"enum": list(LEVELS), "default": "warning"}
        ),
        "costly-calls": described("Your own costly calls, by kind", table(dict.fromkeys(settings.COST_KINDS, calls))),
        "heavy-imports": described("More modules that are slow to import", array(matching(settings.MODULE_NAME))),
        "environment-variables": described("Keys of the Variables that come from AIRFLOW_VAR_*", array(STRING)),
        "cluster": described(
            "The cluster's configuration", table({key: cluster_option(each) for key, each in cluster.OPTIONS.items()})
        ),
        "policies": described("Your team's rules for DAGs and tasks", array(reference("policy"))),
        "banned": described("For each dotted name that must not be used, what to use instead", reference("banned")),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dagcheck settings",
        "description": "dagcheck.toml, or [tool.dagcheck] in pyproject.toml",
        **table(each),
        "definitions": definitions(),
    }


if __name__ == "__main__":
    TARGET.write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8")
