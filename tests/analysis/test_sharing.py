"""DAG files share their modules and the summaries of their task code, but only where no result can tell."""

import os
import random
from collections import Counter

import pytest

from dagcheck.airflow.task_phase import summaries
from dagcheck.analysis import Analyser, workers
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.claims import CHECK
from dagcheck.analysis.sharing import Pool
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


SINGLETON = """\
from airflow.models import Variable
class Env:
    current = None
    @classmethod
    def get(cls):
        if cls.current is None:
            cls.current = {'name': Variable.get('env')}
        return cls.current
"""


def test_a_lazy_singleton_is_made_once_by_each_module_that_may_be_first(write, analyse, runs):
    user = "from env import Env\nENV = Env.get()"
    orders = {"a": "one, two", "b": "one, two", "c": "two, one", "d": "two, one", "e": "one"}
    write({f"dags/{name}.py": dag_file(repr(name), f"import {order}") for name, order in orders.items()})
    write({"dags/env.py": SINGLETON, "dags/one.py": user, "dags/two.py": user})
    (finding,) = (each for each in analyse().findings if each.rule == "parse-time-variable")
    firsts = {route.dag_file: route.links[0].note for route in finding.routes}
    assert firsts == {f"dags/{name}.py": f"imports {order[:3]}" for name, order in orders.items()}
    assert (runs["env"], runs["one"], runs["two"]) == (1, 2, 2)


def test_a_registry_holds_only_what_its_own_file_has_imported(write, analyse, runs):
    orders = {"a": "x, y", "b": "y", "c": "x, y", "d": "y, x"}
    dag_id = "'{}_' + ''.join(registry.NAMES)"
    write({f"dags/{n}.py": dag_file(dag_id.format(n), f"import registry, {order}") for n, order in orders.items()})
    write({f"dags/{name}.py": f"from registry import NAMES\nNAMES.append('{name}')" for name in "xy"})
    write({"dags/registry.py": "NAMES = []"})
    assert ids(analyse()) == ["a_xy", "b_y", "c_xy", "d_yx"]
    assert (runs["x"], runs["y"]) == (2, 2)


def test_task_code_that_cannot_see_a_new_value_is_evaluated_once(write, analyse, runs):
    jobs = "import state\ndef blind(): state.other()\ndef work(): blind(); state.STEP()"
    lines = {name: f"import jobs, state\nstate.STEP = lambda {'needed' * (name == 'b')}: 1" for name in "abc"}
    write({f"dags/{name}.py": dag_file(repr(name), text, "jobs.work") for name, text in lines.items()})
    write({"dags/jobs.py": jobs, "dags/state.py": "STEP = None\ndef other(): pass"})
    assert crashes(analyse()) == {"dags/b.py"}
    assert (runs["work"], runs["blind"]) == (3, 1)


CORE = """\
class Base: wanted = "lost"
def by_class(ti):
    for each in Base.__subclasses__(): ti.xcom_pull(task_ids=each.__name__)
def by_format(ti): ti.xcom_pull(task_ids="{0.wanted}".format(Base))
def ping(ti): pong(ti); ti.xcom_pull(task_ids="lost")
def pong(ti):
    if ti.try_number: ping(ti)
"""


@pytest.mark.parametrize(
    ("first", "second", "accused"),
    [
        (("import other", "core.by_class"), ("", "core.by_class"), "a"),
        (("", "core.by_format"), ("core.Base.wanted = 't'", "core.by_format"), "a"),
        (("", "core.ping"), ("", "core.pong"), "ab"),
    ],
)
def test_task_code_names_the_ids_that_it_would_in_that_file_alone(write, analyse, runs, first, second, accused):
    write({"dags/core.py": CORE, "dags/other.py": "import core\nclass Lost(core.Base): pass"})
    paddings = ("#" * 99, "")  # larger files go first
    for padding, name, (line, function) in zip(paddings, "ab", (first, second), strict=True):
        write({f"dags/{name}.py": dag_file(repr(name), f"import core{padding}\n{line}", function)})
    found = (route.dag_file for each in analyse().findings if each.rule == "unknown-task" for route in each.routes)
    assert set(found) == {f"dags/{name}.py" for name in accused}


NAMES = ["m0", "m1", "m2", "m3", "m4"]
STATE = """\
LOG, NAME = [], 'plain'
def note(text):
    global NAME
    NAME = text
def work():
    {}
"""
WORK = ["pass", "NAME.upper()", "len(NAME)", "import {m}; {m}.work()", "import {m}; getattr({m}, 'NA' + 'ME').upper()"]
WORK += ["import {m}; {m}.__dict__['NA' + 'ME'].upper()", "LOG[0].upper()", "EXTRA()"]
LINES = [
    *("import {m}", "import {m}; {m}.LOG.append('{own}')", "import {m}; {m}.note('{own}')", "import {m}; {m}.NAME = 1"),
    *("import {m}; NAME = str({m}.NAME) + 'x'", "import {m}; LOG = [*{m}.LOG]", "import {m}; {m}.EXTRA = print"),
    *("from env import Env; ENV = Env.get()", "from env import Env; Env.get()['{own}'] = 1"),
    "import os\nif os.getenv('X'):\n import {m}",
    "import os\nif os.getenv('X'):\n import {m}\n raise ValueError",
    "try:\n import pandas, {m}\nexcept ImportError:\n pass",
]


def lines_of(chance, own, others):
    chosen = [chance.choice(LINES) for _ in range(chance.randint(1, 3))] if others else []
    return "\n".join(line.format(m=chance.choice(others), own=own) for line in chosen)


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAGCHECK_PROGRAMS", 25))))
def test_modules_that_change_each_other_give_what_a_fresh_start_does(write, seed):
    chance = random.Random(seed)
    files = {"dags/env.py": SINGLETON}
    for number, name in enumerate(NAMES):
        work = chance.choice(WORK).format(m=chance.choice(NAMES))
        files[f"dags/{name}.py"] = STATE.format(work) + lines_of(chance, name, NAMES[:number])
    for number in range(14):
        first = chance.sample(NAMES, chance.randint(1, 3))
        own = lines_of(chance, "own", NAMES) * (chance.random() < 0.4)
        dag_id = " + '.' + ".join(f"str({name}.NAME) + '-'.join({name}.LOG)" for name in first)
        files[f"dags/job{number}.py"] = dag_file(dag_id, f"import {', '.join(first)}\n{own}", f"{first[-1]}.work")
    project = load_project(write(files), rules=RULES)
    analyser, (folder,) = Analyser(project, use_cache=False), project.folders

    def result(checker, path):
        return checker.make([CHECK], analyser.files, path, Pool())

    shared = Checker(project, folder, analyser.forms)
    for path in [path for path in folder.files if "job" in path] * 2:
        assert result(shared, path) == result(Checker(project, folder, analyser.forms), path), path
