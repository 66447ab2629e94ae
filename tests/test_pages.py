"""Ties each rule to its module, page, fixtures and row in the docs, and holds the pages' examples to their word."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from dagcheck.analysis import Analyser
from dagcheck.fix.plans import PLANNERS
from dagcheck.project.load import load_project
from dagcheck.report.pages import page
from dagcheck.rules import RULES

REPOSITORY = Path(__file__).parent.parent
HEADINGS = ["What it finds", "Why it matters", "Bad", "Good", "Fix", "When to suppress"]


def example(name, heading):
    """The files under a heading. Each block's first line is a comment that gives its path."""
    section = page(name).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", section, re.DOTALL))
    assert len(files) == section.count("```") / 2 > 0
    return files


def findings(root, name):
    """What the default rules and this one report."""
    select = [rule.name for rule in RULES.values() if rule.level or rule.name == name]
    return Analyser(load_project(root, rules=RULES, select=select), use_cache=False).run().findings


def test_there_is_one_page_for_each_rule():
    assert {path.stem for path in (REPOSITORY / "rules").iterdir()} == RULES.keys()


@pytest.mark.parametrize("name", RULES)
def test_a_rule_has_a_module_and_fixtures(name):
    assert (REPOSITORY / "src/dagcheck/rules" / f"{name.replace('-', '_')}.py").is_file()
    assert (REPOSITORY / "tests/fixtures" / name).is_dir()


@pytest.mark.parametrize("name", RULES)
def test_a_page_has_its_title_and_the_usual_headings(name):
    assert page(name).startswith(f"# {RULES[name].code} {name}\n")
    assert re.findall(r"(?m)^## (.*)", page(name)) == [each for each in HEADINGS if each != "Fix" or name in PLANNERS]


@pytest.mark.parametrize("name", RULES)
def test_the_bad_example_breaks_the_rule(name, write):
    assert name in {finding.rule for finding in findings(write(example(name, "Bad")), name)}


@pytest.mark.parametrize("name", RULES)
def test_the_good_example_is_clean(name, write):
    found = findings(write(example(name, "Good")), name)
    assert [finding.message for finding in found if finding.level != "note" or finding.rule == name] == []


LOAD_EACH_FOLDER = """
import json, os, sys
from airflow.dag_processing.dagbag import DagBag

results = {}
for name in os.listdir("examples"):
    folder = os.path.abspath(f"examples/{name}/dags")
    sys.path.insert(0, folder)
    bag = DagBag(dag_folder=folder)
    results[name] = "".join(bag.import_errors.values()) or len(bag.dags)
with open("results.json", "w") as file:
    json.dump(results, file)
"""


def test_the_good_examples_load_in_real_airflow(airflow, write):
    version, python = airflow
    if version.startswith("2."):
        pytest.skip("the examples are written for Airflow 3")
    root = write({f"examples/{name}/{path}": text for name in RULES for path, text in example(name, "Good").items()})
    environment = {**os.environ, "AIRFLOW_HOME": str(root), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    subprocess.run([python, "-c", LOAD_EACH_FOLDER], cwd=root, env=environment, capture_output=True, check=True)
    results = json.loads((root / "results.json").read_text())
    assert results.keys() == RULES.keys()
    for name, result in results.items():
        lacks_a_provider = re.search(r"No module named '(airflow\.providers\.(postgres|ssh)|cosmos)'", str(result))
        assert result in (1, 2) or lacks_a_provider, (name, result)


def test_the_docs_list_every_rule():
    rows = re.findall(r"(?m)^\| DAG.*", (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8"))
    assert rows == [
        f"| {rule.code} | [{rule.name}](../rules/{rule.name}.md) | {rule.level or 'off'} | {rule.summary} |"
        for rule in RULES.values()
    ]


def test_the_docs_suppression_comments_work(write):
    code = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert findings(write({"dags/orders.py": code}), "") == []
    bare = re.sub(r"# dagcheck.*", "", code)
    assert len(findings(write({"dags/orders.py": bare}), "")) == 3
