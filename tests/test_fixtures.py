"""Checks each small project in `fixtures/<rule>/<case>/` against the findings that its own comments expect.

A case's `case.toml` holds:

- `airflow`: the version to check for;
- `rules`: the rules that are judged, the folder's among them;
- `about`: what the case shows;
- `files`, optionally: path to text, for files that no other tool should try to parse.

A line that must be reported ends in `# expect: rule, ...`. Any other finding of a judged rule fails the case.

`fixtures/<rule>/wording.txt` holds each message and help line that the rule's cases give. After a change to either, run
`DAGCHECK_REWORD=1 pytest tests/test_fixtures.py -k wording`, and read the diff as someone new to dagcheck would.
"""

import os
import re
import sys
from pathlib import Path

import pytest

from dagcheck.analysis import Analyser
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FIXTURES = Path(__file__).parent / "fixtures"
CASES = sorted(path.parent.relative_to(FIXTURES).as_posix() for path in FIXTURES.glob("*/*/case.toml"))
MARKER = re.compile(r" *# expect: ([a-z, -]+)$", re.MULTILINE)
# A case that is about something else proves little if its code was not followed to the end.
ALWAYS_JUDGED = ("unreadable-file", "incomplete-analysis")
LONGEST_HELP = 160  # two lines of a terminal


def read_case(name):
    """A case's settings, and its files as {path: text}."""
    folder = FIXTURES / name
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    case = tomllib.loads(files.pop("case.toml"))
    return case, files | case.get("files", {})


def expected_findings(files):
    return {
        (path, text.count("\n", 0, marker.start()) + 1, rule)
        for path, text in files.items()
        for marker in MARKER.finditer(text)
        for rule in marker[1].split(", ")
    }


def check_case(name, write):
    case, files = read_case(name)
    root = write({f"{name}/{path}": MARKER.sub("", text).encode() for path, text in files.items()}) / name
    judged = [*case["rules"], *ALWAYS_JUDGED]
    project = load_project(root, rules=RULES, airflow_version=case["airflow"], select=judged)
    return Analyser(project, use_cache=False).run()


def cases_of(rule):
    return [name for name in CASES if name.startswith(f"{rule}/")]


@pytest.mark.parametrize("name", CASES)
def test_a_case_gives_exactly_its_expected_findings(name, write):
    case, files = read_case(name)
    assert name.partition("/")[0] in case["rules"]

    report = check_case(name, write)

    assert report.parsed_files
    assert {(found.place.path, found.place.line, found.rule) for found in report.findings} == expected_findings(files)


@pytest.mark.parametrize("rule", RULES)
def test_some_case_expects_each_rule(rule):
    own_files = (read_case(name)[1] for name in cases_of(rule))
    assert any(expected == rule for files in own_files for _, _, expected in expected_findings(files))


@pytest.mark.parametrize("rule", RULES)
def test_the_wording_is_as_recorded(rule, write):
    findings = [found for name in cases_of(rule) for found in check_case(name, write).findings if found.rule == rule]
    wording = "\n".join(sorted({f"{found.message}\n    {found.help}\n" for found in findings}))
    recorded = FIXTURES / rule / "wording.txt"
    if os.environ.get("DAGCHECK_REWORD"):
        recorded.write_text(wording, encoding="utf-8")
    assert wording == recorded.read_text(encoding="utf-8"), "the top of this file says how to record new wording"
    assert all(0 < len(found.help) <= LONGEST_HELP for found in findings)
