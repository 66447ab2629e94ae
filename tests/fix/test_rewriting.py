"""Each case gives exactly its new text, however its files were saved."""

import pytest
from fix.cases import CASES

each_case = pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
WAYS_TO_SAVE = {
    "plain": lambda text: text,
    "crlf and a bom": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "latin-1 and a form feed": lambda text: b"# coding: latin-1\n'\xe9'\n\x0c\n" + text,
    "no last newline": lambda text: text.removesuffix(b"\n"),
}


@each_case
@pytest.mark.parametrize("saved", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_the_new_text(case, saved, fixes):
    before, after = ({path: saved(text) for path, text in files.items()} for files in (case.before, case.after))
    for path, text in before.items():
        last_line = case.after[path].splitlines(keepends=True)[-1]
        if not text.endswith(b"\n") and last_line in text.splitlines(keepends=True)[-2:-1]:
            after[path] += b"\n"  # the last line is deleted, and the one before it keeps its own newline
    findings, changed = fixes(before, case.options.get("airflow"))
    assert {path: text.decode("latin-1") for path, text in (before | changed).items()} == {
        path: text.decode("latin-1") for path, text in after.items()
    }
    assert {finding.fix for finding in findings} - {None} == {"safe", "unsafe"} & case.options.keys()


@each_case
def test_nothing_is_left_to_fix_and_nothing_new_is_found(case, fixes):
    old, _ = fixes(case.before, case.options.get("airflow"))
    new, changed = fixes(case.after, case.options.get("airflow"))
    assert not changed and not any(finding.fix for finding in new)
    assert {each.rule for each in new} <= {each.rule for each in old if not each.fix}


DAG = "from airflow import DAG\ndag = DAG('a')\n"
USER = "def f():\n    return storage\n"
FIXED = "def f():\n    from google.cloud import storage\n\n    return storage\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a, storage, b", "a, b"),
        ("storage, b", "b"),
        ("(a, storage,)", "(a,)"),
        ("a, \\\n    storage", "a"),
        ("storage, \\\n    b", "\\\n    b"),
        ("(a,  # one\n    storage)", "(a,  # one\n    )"),
        ("(\n    a,\n    storage,  # two\n    b,\n)", "(\n    a,\n    # two\n    b,\n)"),
        ("(\n    a,\n    storage\n)", "(\n    a,\n)"),
        ("(storage\n    , b)", "(\n    b)"),
        ("(a\n    , storage\n    , b)", "(a\n    , \n    b)"),
    ],
)
def test_a_name_leaves_an_import_of_any_layout(before, after, fixes):
    _, changed = fixes({"dags/a.py": f"from google.cloud import {before}\n{DAG}{USER}".encode()})
    assert changed["dags/a.py"].decode() == f"from google.cloud import {after}\n{DAG}{FIXED}"


@pytest.mark.parametrize("start", [" ", "\n    "])
def test_a_docstring_that_shares_its_line_stays_first(start, fixes):
    _, changed = fixes({"dags/a.py": f'import boto3\n{DAG}def f():{start}"Doc."; return boto3\n'})
    assert changed["dags/a.py"].decode() == f'{DAG}def f():\n    "Doc."\n    import boto3\n    return boto3\n'


def test_the_comments_of_a_long_import_stay(fixes):
    _, changed = fixes({"dags/a.py": f"from google.cloud import (  # a\n    storage,  # b\n)\n{DAG}{USER}".encode()})
    assert changed["dags/a.py"].decode() == f"# a\n# b\n{DAG}{FIXED}"


def test_tabs_mixed_line_endings_and_odd_spacing_stay(fixes):
    rest = b"def f():\r\n%s\ttry:\n\t\treturn '\xf0\x9f\x98\x80', boto3\r\n\texcept OSError :\n\t\tpass\r\n"
    _, changed = fixes({"dags/a.py": b"import boto3\n" + DAG.encode() + rest % b""})
    assert changed["dags/a.py"] == DAG.encode() + rest % b"\timport boto3\n\n"


def test_an_existing_guard_for_type_checkers_is_used(fixes):
    text = (
        "from typing import TYPE_CHECKING\n%sif TYPE_CHECKING:\n%s  import os\n" + DAG + "def f(a: 'pd.Series'): ...\n"
    )
    _, changed = fixes({"dags/a.py": text % ("import pandas as pd\n", "")})
    assert changed["dags/a.py"].decode() == text % ("", "  import pandas as pd\n")
