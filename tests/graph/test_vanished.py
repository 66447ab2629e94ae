"""What the commit hook says of a DAG that vanishes."""

import pytest

FACTORY = """
from airflow.decorators import dag
from names import NAMES
for name in NAMES:
    dag(name, schedule=None)(lambda: None)()
"""


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"dags/names.py": "NAMES = ['a']"}, "this commit removes DAG `b` from Airflow, though dags/many.py stays"),
        ({"dags/.airflowignore": "one"}, "this commit removes DAG `d` from Airflow, though dags/one.py stays"),
        (
            {"dags/one.py": "from airflow import DAG\ndag = DAG('e', schedule=None)"},
            "this commit renames DAG `d` to `e`",
        ),
        ({"dags/names.py": "NAMES = ['a', 'b', 'd']", "dags/one.py": "# airflow dag"}, ""),
        ({"dags/names.py": "import os\nNAMES = os.environ['NAMES'].split()"}, ""),
    ],
)
@pytest.mark.parametrize("is_warm", [False, True])
def test_the_hook_says_so(repo, source, edit, said, is_warm):
    repo.commit({"dags/many.py": FACTORY, "dags/names.py": "NAMES = ['a', 'b']", "dags/one.py": source()})
    repo.write(edit)
    repo.git("add", "--all")
    if is_warm:
        repo.run("check")
    done = repo.run("check", "--changed", *edit)
    assert done.status == 0
    assert said in done.err if said else "this commit" not in done.err


def test_a_deleted_file_needs_no_remark(repo, source):
    repo.commit({"dags/a.py": source(), "dags/b.py": source(name="b")})
    repo.git("rm", "dags/a.py")
    assert repo.run("check", "--changed").err == ""


def test_an_ordinary_commit_evaluates_nothing_more(repo, source, monkeypatch):
    from dagcheck.analysis.checker import Checker

    repo.commit({"dags/a.py": source(), "dags/b.py": source(name="b")})
    repo.run("check")
    repo.write({"dags/a.py": source("Empty(task_id='other')")})
    evaluated, make = [], Checker.make
    monkeypatch.setattr(Checker, "make", lambda *given: evaluated.append(given[3]) or make(*given))
    assert repo.run("check", "--changed", "dags/a.py").err == ""
    assert evaluated == ["dags/a.py"]
