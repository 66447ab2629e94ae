"""The formats that programs read."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from report.samples import CHAIN, NETWORK, render, report_of, variable

from dagcheck.findings import Link, Place
from dagcheck.report import FORMATS

ODD_PATH = "dags/a b,c:d%0A#é.py"
ODD_TEXT = 'id `]]><b>&"\n::error::x\r%0A\x1b[31m\0\udcff[a](1){0}\\` is taken'
ODD = variable(3, ODD_PATH, message=ODD_TEXT, help=ODD_TEXT, related=(Link(CHAIN[0].place, ODD_TEXT),))


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_emits_control_characters_or_broken_text(format):
    output = render(format, report_of([ODD, variable(1, "dags/\x1b\udcff\n.py")]))
    assert not re.search("[\0-\t\v-\x1f\ud800-\udfff]", output)
    assert "DAG102" in output


@pytest.mark.parametrize("format", FORMATS)
def test_a_link_to_itself_can_be_reported(format, tmp_path):
    (tmp_path / "loop.py").symlink_to("loop.py")
    assert "loop.py" in render(format, report_of([variable(1, "loop.py")]), root=tmp_path)


def test_json():
    document = json.loads(render("json", report_of([NETWORK._replace(fix="safe")]), cwd=Path("/project/dags")))
    assert document["findings"] == [
        {
            "code": "DAG105",
            "rule": "parse-time-network",
            "level": "error",
            "message": NETWORK.message,
            "help": NETWORK.help,
            "path": "common/regions.py",
            "line": 12,
            "column": 12,
            "end_line": 12,
            "end_column": 40,
            "subject": "requests.get",
            "fix": "safe",
            "dag_files": ["sales.py"],
            "chain": [
                {"path": "sales.py", "line": 4, "column": 1, "note": "imports common.settings"},
                {"path": "common/settings.py", "line": 9, "column": 11, "note": "calls load_regions()"},
            ],
            "related": [],
        }
    ]
    assert document["dags"] == [{"dag_id": "sales", "dag_file": "sales.py", "path": "sales.py", "line": 6}]
    assert document["summary"].items() >= {"errors": 1, "notes": 0, "fixable": 1, "airflow_version": "2.10"}.items()


def test_concise_adds_a_line_in_a_named_file_that_only_leads_to_the_finding():
    own = f"dags/common/regions.py:12:12: error: DAG105 {NETWORK.message}\n"
    report = report_of([NETWORK._replace(routes=NETWORK.routes * 2)])
    assert render("concise", report) == own
    assert render("concise", report, named=frozenset({"dags/common/regions.py"})) == own
    assert render("concise", report, named=frozenset({"dags/sales.py"})) == (
        f"{own}dags/sales.py:4:1: error: DAG105 imports common.settings, "
        f"which leads to dags/common/regions.py:12, where {NETWORK.message}\n"
    )


def annotations(output):
    """Read workflow commands by the rules of GitHub's runner."""
    for level, properties, message in re.findall(r"(?m)^::(\w+) (.*?)::(.*)$", output):
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        yield level, {name: unquote(value) for name, value in pairs}, unquote(message)


def test_github():
    output = render("github", report_of([NETWORK]), named=frozenset({"dags/sales.py"}))
    (level, properties, message), (_, lead, _) = annotations(output)
    assert level == "error"
    assert properties == {
        "file": "dags/common/regions.py",
        "line": "12",
        "endLine": "12",
        "col": "12",
        "endColumn": "40",
        "title": "DAG105 parse-time-network",
    }
    assert message.split("\n") == [
        f"dags/common/regions.py:12:12: DAG105 {NETWORK.message}",
        "via dags/sales.py:4 imports common.settings",
        "via dags/common/settings.py:9 calls load_regions()",
        "help: call it inside a task",
    ]
    assert (lead["file"], lead["line"]) == ("dags/sales.py", "4")


def test_github_keeps_odd_text_inside_its_annotation():
    finding = ODD._replace(level="note", place=Place(ODD_PATH, 1, 9, 3, 2))
    [(level, properties, message)] = annotations(render("github", report_of([finding])))
    assert (level, properties["file"]) == ("notice", ODD_PATH)
    assert "col" not in properties
    assert "\\n::error::x\\r%0A" in message


@pytest.mark.parametrize("format", ["github", "gitlab", "junit", "sarif"])
def test_ci_paths_start_at_the_top_of_the_repository(format, tmp_path):
    (tmp_path / ".git").mkdir()
    output = render(format, report_of([NETWORK]), root=tmp_path / "team", cwd=tmp_path / "team/dags")
    assert re.search('[="]team/dags/common/regions.py', output)


def test_gitlab_fingerprints_differ_and_survive_moved_lines():
    before = json.loads(render("gitlab", report_of([variable(1), variable(2)])))
    after = json.loads(render("gitlab", report_of([variable(11), variable(12)])))
    assert before[0]["fingerprint"] != before[1]["fingerprint"]
    assert [issue["fingerprint"] for issue in before] == [issue.pop("fingerprint") for issue in after]
    assert after[0] == {
        "description": "DAG102 `Variable.get` runs on every parse",
        "check_name": "parse-time-variable",
        "severity": "major",
        "location": {"path": "dags/sales.py", "lines": {"begin": 11, "end": 11}},
    }


def test_gitlab_names_the_chain():
    [issue] = json.loads(render("gitlab", report_of([NETWORK])))
    assert issue["description"].endswith("(via dags/sales.py:4, dags/common/settings.py:9)")


def test_junit_fails_what_fails_the_run_and_names_every_case_apart():
    findings = [NETWORK, ODD, ODD, variable(5, level="note")]
    suites = ElementTree.fromstring(render("junit", report_of(findings)).encode())
    assert suites.attrib == {"name": "dagcheck", "tests": "5", "failures": "3", "errors": "0", "skipped": "1"}
    cases = suites.findall("*/testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 5
    assert cases[1].get("file") == ODD_PATH
    assert ']]><b>&"' in cases[1].find("failure").text
    assert (cases[4].get("classname"), len(cases[4])) == ("dags/clean.py", 0)


@pytest.fixture
def sarif():
    return json.loads(render("sarif", report_of([NETWORK, ODD])))


def test_sarif_has_what_github_requires(sarif):
    assert (sarif["version"], sarif["$schema"][-23:]) == ("2.1.0", "sarif-schema-2.1.0.json")
    [run] = sarif["runs"]
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert "```" in rule["help"]["markdown"]
        assert rule["help"]["text"]
    assert [rules[result["ruleIndex"]]["id"] for result in run["results"]] == ["DAG105", "DAG102"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "dags/common/regions.py"},
        "region": {"startLine": 12, "startColumn": 12, "endLine": 12, "endColumn": 40},
    }


def test_sarif_gives_the_chain_as_a_code_flow(sarif):
    [flow] = sarif["runs"][0]["results"][0]["codeFlows"]
    steps = [step["location"] for step in flow["threadFlows"][0]["locations"]]
    assert [(step["physicalLocation"]["region"]["startLine"], step["message"]["text"]) for step in steps] == [
        (4, "imports common.settings"),
        (9, "calls load_regions()"),
        (12, NETWORK.message),
    ]


def test_sarif_makes_no_link_or_placeholder_of_odd_text(sarif):
    result = sarif["runs"][0]["results"][1]
    assert "\\[a\\](1){{0}}" in result["message"]["text"]
    assert "[a]" not in result["message"]["text"]
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "dags/a%20b%2Cc%3Ad%250A%23%C3%A9.py"
    )


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="set SARIF_SCHEMA to a copy of the 2.1.0 schema")
def test_sarif_follows_the_schema(sarif):
    import jsonschema

    jsonschema.validate(sarif, json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()))
