import ast
import json
import os
import subprocess
import sys

import pytest

from dagcheck.analysis import BASELINE_NAME, baseline
from dagcheck.errors import UsageError
from dagcheck.findings import Claim, Finding, Place, Report

HEAD = "from airflow import DAG\nfrom airflow.models import Variable\n"
HELPER = "from airflow.models import Variable\n\ndef setting(key):\n    return Variable.get(key)\n\nA = setting('a')\n"


def dag(name, body):
    return f"{HEAD}dag = DAG('{name}', catchup=False)\n{body}\n"


@pytest.fixture
def adopted(write, dagcheck):
    """A project whose findings are all in its baseline."""
    root = write(
        {
            "dagcheck.toml": "",
            "dags/helper.py": HELPER,
            "dags/one.py": dag("one", "import helper\nb = helper.setting('b')\nc = Variable.get('c')"),
            "dags/two.py": dag("two", "import pandas\nd = Variable.get('d')"),
        }
    )
    assert dagcheck().returncode == 1
    assert dagcheck("--write-baseline").returncode == 0
    return root


@pytest.fixture
def reported(dagcheck):
    """Each finding of a run, as its chain of lines."""

    def run(*arguments):
        findings = json.loads(dagcheck("--format", "json", *arguments).stdout)["findings"]
        return [[f"{step['path']}:{step['line']}" for step in (*each["chain"], each)] for each in findings]

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_later_runs_find_the_baseline_from_any_folder(adopted, dagcheck):
    for cwd in (adopted, adopted / "dags"):
        done = dagcheck(cwd=cwd)
        assert done.returncode == 0
        assert "no new findings; 4 in the baseline" in done.stdout


def test_moved_lines_and_later_arguments_are_not_new(adopted, reported):
    edit(adopted / "dags/helper.py", "def setting", "\n\n# Moved.\ndef setting")
    edit(adopted / "dags/one.py", "Variable.get('c')", "Variable.get('c', default_var=None)")
    edit(adopted / "dags/two.py", "import pandas", "import pandas as pd")
    assert reported() == []


def test_another_key_is_new_even_in_the_place_of_an_old_one(adopted, reported):
    edit(adopted / "dags/one.py", "get('c')", "get('other')")
    assert reported() == [["dags/one.py:6"]]


def test_of_two_equal_calls_the_added_one_is_reported(adopted, reported):
    edit(adopted / "dags/one.py", "c = Variable", "early = Variable.get('c')\nc = Variable")
    assert reported() == [["dags/one.py:6"]]


def test_a_new_call_to_a_baselined_wrapper_is_new_only_with_a_new_key(adopted, reported):
    edit(adopted / "dags/two.py", "import pandas", "import pandas, helper\nhelper.setting('b')\nhelper.setting('x')")
    assert reported() == [["dags/two.py:6", "dags/helper.py:4"]]
    assert reported("dags/one.py") == []


def test_a_new_importer_of_a_baselined_module_is_not_new(adopted, write, reported):
    write({"dags/three.py": dag("three", "from helper import A")})
    assert reported() == []


def test_a_run_on_some_files_keeps_the_entries_of_the_others(adopted, dagcheck, reported):
    file = adopted / BASELINE_NAME
    before = set(file.read_text().splitlines())
    edit(adopted / "dags/one.py", "c = Variable.get('c')", "")
    edit(adopted / "dags/two.py", "get('d')", "get('e')")
    dagcheck("--write-baseline", "dags/one.py")
    [dropped] = before ^ set(file.read_text().splitlines())
    assert json.loads(dropped).items() >= {"path": "dags/one.py", "subject": "Variable.get"}.items()
    assert reported() == [["dags/two.py:5"]]


def test_writing_for_a_file_covers_what_it_leads_to(adopted, write, dagcheck, reported):
    write({"dags/slow.py": "import time\ntime.sleep(1)\n", "dags/three.py": dag("three", "import slow")})
    assert reported() == [["dags/three.py:4", "dags/slow.py:2"]]
    dagcheck("--write-baseline", "dags/three.py")
    assert reported() == []


def test_writing_for_some_rules_keeps_the_entries_of_the_others(adopted, dagcheck):
    before = (adopted / BASELINE_NAME).read_bytes()
    assert dagcheck("--write-baseline", "--select", "DAG101").returncode == 0
    assert (adopted / BASELINE_NAME).read_bytes() == before


def test_a_damaged_baseline_stops_the_run(adopted, dagcheck):
    edit(adopted / BASELINE_NAME, '{"path": "dags/two.py"', '=======\n{"path": "dags/two.py"')
    done = dagcheck()
    assert done.returncode == 2
    assert "is damaged at line" in done.stderr


def report_on(source):
    """A report with a finding at each call of `get`, placed by Python's own parser."""
    calls = [node for node in ast.walk(ast.parse(source)) if getattr(getattr(node, "func", 0), "id", 0) == "get"]
    places = [Place("a.py", n.lineno, n.col_offset + 1, n.end_lineno, n.end_col_offset + 1) for n in calls]
    findings = [Finding("DAG102", "parse-time-variable", "warning", "", "", place, subject="get") for place in places]
    findings = [each._replace(claims=(Claim("a.py", each.place, "", "", "get"),)) for each in findings]
    return Report(findings, [], [], frozenset(), [], lambda path: source.split("\n"))


UNFORMATTED = r"""
get( 'a' );get(key = u'b',)
get('it\'s # "no" comment', default_var = {'k':[1,2,],})
get(  # a comment, with (brackets
    'split ' f'{ x }'
    'string')
get((('c')))
get(0XAB + 1. + .5 + 1E5 + 1.50 + 2J)
get(R'\d' + '\xAB' + B'x' + '''triple''')
get(a_rather_long_function_name(first_argument_of_it, second_argument_of_it) + another_long_name, more, and_more)
x = {'a rather long key': get('a_rather_long_name_of_a_variable_which_needs_wrapping').strip().lower().split(',')}
get(1 + \
    2)
"""


@pytest.mark.parametrize("line_length", [20, 88, 300])
def test_ruff_format_makes_nothing_new(tmp_path, line_length):
    command = [sys.executable, "-m", "ruff", "format", "--isolated", f"--line-length={line_length}", "-"]
    formatted = subprocess.check_output(command, input=UNFORMATTED, text=True)
    assert baseline.write(report_on(UNFORMATTED), tmp_path / "b", None) == 10
    report, hidden = baseline.apply(report_on(formatted), tmp_path / "b")
    assert (report.findings, hidden) == ([], 10)


def test_the_file_is_sorted_and_holds_no_source_text(tmp_path):
    calls = ["get('https://me:hunter2@host')", "get('b')", "get(password='hunter2')"]
    baseline.write(report_on("\n".join(calls)), tmp_path / "first", None)
    header, *entries = map(json.loads, (tmp_path / "first").read_text().splitlines())
    assert header == {"dagcheck-baseline": 2}
    assert [entry["source"] for entry in entries] == sorted(entry["source"] for entry in entries)
    assert "hunter2" not in str(entries)
    assert len(entries) == 3


def test_format_1_stays_readable_however_git_or_an_editor_saved_it(tmp_path):
    (tmp_path / "b").write_bytes(
        b'\xef\xbb\xbf{"dagcheck-baseline": 1}\r\n\r\n'
        b'{"path": "a.py", "rule": "parse-time-variable", "subject": "get",'
        b' "source": "b84ff451", "hint": "968b775e"}\r\n'
    )
    report, hidden = baseline.apply(report_on("y = get('a')\nx = get('a')"), tmp_path / "b")
    assert ([finding.place.line for finding in report.findings], hidden) == ([1], 1)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "damaged at line 1"),
        (b"# My notes\n", "damaged at line 1"),
        (b"\xff\xfe\x00", "damaged at line 1"),
        (b"[" * 100_000, "damaged at line 1"),
        (b'{"dagcheck-baseline": 3}\n', "needs a newer dagcheck"),
        (b'{"dagcheck-baseline": 1}\n<<<<<<< HEAD\n', "damaged at line 2"),
        (b'{"dagcheck-baseline": 1}\n{"path": "a.py", "ru', "damaged at line 2"),
        (b'{"dagcheck-baseline": 1}\n{"path": "a.py"}', "damaged at line 2"),
        (b'{"dagcheck-baseline": 1}\n{"path": "a.py", "rule": []}', "damaged at line 2"),
        (b'{"dagcheck-baseline": 1}\n[]', "damaged at line 2"),
    ],
    ids=range(10),
)
def test_what_is_not_a_baseline_is_neither_used_nor_overwritten(tmp_path, content, complaint):
    (tmp_path / "b").write_bytes(content)
    with pytest.raises(UsageError, match=complaint):
        baseline.apply(report_on(""), tmp_path / "b")
    with pytest.raises(UsageError, match=complaint):
        baseline.write(report_on(""), tmp_path / "b", None)
    assert (tmp_path / "b").read_bytes() == content


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    baseline.write(report_on("get(1)"), tmp_path / "b", None)
    before = (tmp_path / "b").read_bytes()

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(UsageError, match="No space left"):
        baseline.write(report_on("get(2)"), tmp_path / "b", None)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("b", before)]
