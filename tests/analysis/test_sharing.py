"""DAG files share their modules and the summaries of their task code, but only where no result can tell."""

from collections import Counter

import pytest

from dagcheck.airflow.task_phase import summaries
from dagcheck.analysis import Analyser, workers
from dagcheck.evaluate.importing import loading
from dagcheck.project.load import load_project
from dagcheck.rules import RULES

HEAD = "from airflow import DAG\nfrom airflow.operators.python import PythonOperator\n"


def dag_file(dag_id, imports, function="print"):
    return (
        f"{HEAD}{imports}\nwith DAG({dag_id}, schedule=None):\n PythonOperator(task_id='t', python_callable={function})"
    )


@pytest.fixture
def runs(monkeypatch):
    """How often each module's top level and each function of task code is evaluated."""
    counts, run, enter = Counter(), loading._run, summaries._enter
    monkeypatch.setattr(workers, "processes_for", lambda files: 0)
    monkeypatch.setattr(loading, "_run", lambda *given: counts.update([given[2].name]) or run(*given))
    monkeypatch.setattr(summaries, "_enter", lambda *given: counts.update([given[1].title]) or enter(*given))
    return counts


def ids(report):
    return sorted(dag.dag_id for dag in report.dags)


def crashes(report):
    return {route.dag_file for each in report.findings if each.rule == "task-crash" for route in each.routes}


def test_a_module_that_extends_the_path_does_so_for_each_importer(write, analyse, runs):
    paths = "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), '..', 'extra'))"
    files = {
        f"dags/{name}.py": dag_file(f"PREFIX + '{name}'", "import paths\nfrom naming import PREFIX") for name in "abc"
    }
    write({**files, "dags/paths.py": paths, "extra/naming.py": "PREFIX = 'x_'"})
    assert ids(analyse()) == ["x_a", "x_b", "x_c"]
    assert runs["paths"] == runs["naming"] == 1


def test_a_changed_module_spoils_only_those_that_need_it(write, analyse, runs):
    imports = "import config\nconfig.NAMES['own'] = '{}'\nimport derived, apart"
    files = {f"dags/{name}.py": dag_file("derived.NAME", imports.format(name), "apart.work") for name in "abc"}
    helpers = {"config": "NAMES = {'own': 'plain'}", "derived": "from config import NAMES\nNAME = NAMES['own']"}
    write({**files, **{f"dags/{name}.py": text for name, text in helpers.items()}, "dags/apart.py": "def work(): pass"})
    write({"dags/d.py": dag_file("derived.NAME", "import derived")})
    assert ids(analyse()) == ["a", "b", "c", "plain"]
    assert (runs["derived"], runs["apart"], runs["work"]) == (4, 1, 1)


def test_an_undefined_name_that_one_file_has_met_is_still_met_by_the_next(write, analyse):
    helpers = {
        "base": "def name(): return undefined",
        "one": "import base\nbase.name()",
        "two": "import base\nbase.name()",
    }
    write({f"dags/{name}.py": text for name, text in helpers.items()})
    write({"dags/a.py": dag_file("'a'", "import one, two"), "dags/b.py": dag_file("'b'", "import two")})
    (finding,) = (each for each in analyse().findings if each.rule == "import-crash")
    assert {route.dag_file for route in finding.routes} == {"dags/a.py", "dags/b.py"}


@pytest.mark.parametrize("changer", "abc")
def test_task_code_sees_what_its_own_file_has_changed(write, analyse, runs, changer):
    lines = {name: "import jobs, steps" + "\nsteps.last = lambda needed: 1" * (name == changer) for name in "abc"}
    write({f"dags/{name}.py": dag_file(repr(name), text, "jobs.work") for name, text in lines.items()})
    jobs = "import steps\ndef work(): inner()\ndef inner(): steps.last()"
    write({"dags/jobs.py": jobs, "dags/steps.py": "def last(): pass"})
    assert crashes(analyse()) == {f"dags/{changer}.py"}
    assert runs["work"] == 2


def test_a_module_that_only_tasks_import_is_evaluated_once(write, analyse, runs):
    own = "def work():\n import late\n late.step()"
    write({f"dags/{name}.py": dag_file(repr(name), own, "work") for name in "abc"})
    write({"dags/late.py": "def step(): return undefined"})
    assert crashes(analyse()) == {f"dags/{name}.py" for name in "abc"}
    assert runs["late"] == runs["step"] == 1


def test_an_edit_in_the_editor_keeps_the_summaries_that_it_cannot_change(write, runs):
    text = dag_file("'a'", "import jobs", "jobs.work")
    root = write({"dags/a.py": text, "dags/jobs.py": "def work():\n import late\n late.step()"})
    write({"dags/late.py": "def step(): pass"})
    analyser = Analyser(load_project(root, rules=RULES), use_cache=False)
    assert not crashes(analyser.run())
    assert not crashes(analyser.run({"dags/a.py": f"{text}\nEDITED = 1".encode()}))
    assert runs["work"] == 1
    assert crashes(analyser.run({"dags/late.py": b"def step(needed): pass"})) == {"dags/a.py"}
