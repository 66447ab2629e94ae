"""Task code that is not followed again, as a like call or an earlier run has shown it to be in order."""

import random

import pytest

from dagcheck.airflow.task_phase import summaries
from dagcheck.airflow.task_phase.likeness import Likenesses

HELPER = """\
from airflow.decorators import task
from airflow.models import Variable

import limits, psycopg2

class Table:
    def name(self): return "orders"

class View:
    def title(self): return "orders"

class Job:
    def __init__(self, source): self.source = source

def describe(source): return source.name()
def plain(): return limits.size()

@task
def load(source=None): return describe(source)
@task
def run(job): return job.source.name()
@task
def count(): return limits.size()
@task
def double(number): return number + 1
@task
def log_in(password): return psycopg2.connect(password=password)
@task
def pull(name, ti=None): return ti.xcom_pull(task_ids=name)
@task
def call(function): return function()
@task
def split(): return {"first": 1}

@task
def fetch(): return Variable.get("a", 1, False, "surplus")

NAMERS = []
for kind in (Table, View):
    NAMERS.append(lambda kind=kind: kind().name())

def nested(source):
    @task
    def inner(): return source.name()
    return inner()

def by_default(source):
    @task
    def inner(given=source): return given.name()
    return inner()
"""
CALLS = [
    *(f"helper.{name}(helper.{kind}())" for name in ("load", "nested", "by_default") for kind in ("Table", "View")),
    *(f"helper.run(helper.Job(helper.{kind}()))" for kind in ("Table", "View")),
    *(f"helper.double({argument})" for argument in ("1", "'one'", "'{{ ds }}'", "number='{{ ds }}'")),
    *(f"helper.log_in({argument!r})" for argument in ("DB_PASSWORD", "hunter22")),
    *(f"helper.pull({argument!r})" for argument in ("count", "cuont")),
    *(f"helper.call(helper.{name})" for name in ("plain", "describe")),
    *(f"helper.double(helper.split(){key})" for key in ("", "['first']", "['frist']")),
    *(f"helper.call(helper.NAMERS[{number}])" for number in range(2)),
    "helper.load(f'orders_{helper.psycopg2.version()}')",
    "helper.count()",
    "helper.fetch()",
    "helper.Variable.get = print",
    "helper.limits.size = lambda unit: 1",
]
LIMITS = ["def size(): return 1", "def size(unit): return 1"]


def dag_file(calls):
    return "\n    ".join(["import helper\nfrom airflow import DAG\nwith DAG('jobs'):", *calls])


@pytest.fixture
def write(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "requirements.txt").write_text("apache-airflow==2.11.0")

    def write(**modules):
        for name, text in modules.items():
            (tmp_path / f"dags/{name}.py").write_text(text)

    write(helper=HELPER, limits=LIMITS[0])
    return write


@pytest.fixture
def followed(monkeypatch):
    titles, evaluate = [], summaries._evaluate

    def counted(m, summary, *key):
        titles.append(summary.title)
        evaluate(m, summary, *key)

    monkeypatch.setattr(summaries, "_evaluate", counted)
    return titles


def test_like_calls_find_what_each_would(write, analyse, monkeypatch):
    chance, rules = random.Random(1), set()
    for _ in range(30):
        write(jobs=dag_file(chance.choices(CALLS, k=12)))
        findings = analyse().findings
        with monkeypatch.context() as patch:
            patch.setattr(Likenesses, "of", lambda self, task: None)
            assert findings == analyse().findings
        rules |= {finding.rule for finding in findings}
    assert rules >= {"task-crash", "unknown-task", "hardcoded-credential"}


def test_an_edited_file_finds_what_a_fresh_check_does(write, analyse):
    chance = random.Random(2)
    for _ in range(60):
        if chance.randrange(5) == 0:
            write(limits=chance.choice(LIMITS))
        write(jobs=dag_file(chance.choices(CALLS, k=6)))
        assert analyse(use_cache=True).findings == analyse().findings


def test_edits_to_a_dag_file_do_not_follow_its_sound_helpers_again(write, analyse, followed):
    calls = ["helper.count()", "helper.load(helper.Table())", "helper.nested(helper.Table())"]
    write(jobs=dag_file(calls))
    analyse(use_cache=True)
    assert {"count", "load", "inner"} <= {*followed}
    for number in range(2):
        followed.clear()
        write(jobs=dag_file([*calls, f"EDITED = {number}"]))
        analyse(use_cache=True)
        assert followed == []
    write(limits=LIMITS[1])
    assert "task-crash" in {finding.rule for finding in analyse(use_cache=True).findings}


def test_an_edit_that_changes_a_helper_from_outside_is_followed(write, analyse):
    write(jobs=dag_file(["helper.count()"]))
    analyse(use_cache=True)
    write(jobs=dag_file(["helper.count()", "helper.limits.size = lambda unit: 1"]))
    assert "task-crash" in {finding.rule for finding in analyse(use_cache=True).findings}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["helper.call(helper.NAMERS[0])"], ["helper.call(helper.NAMERS[1])"]),
        (["helper.Variable.get = print", "helper.fetch()"], ["helper.fetch()"]),
        (["(again := lambda: again())()", "helper.double('{{ ds }}')"], ["helper.double('{{ ds }}')"]),
    ],
)
def test_what_kept_a_call_quiet_goes_with_the_edit(before, after, write, analyse):
    for calls in (before, after):
        write(jobs=dag_file(calls))
        rules = {finding.rule for finding in analyse(use_cache=True).findings}
        assert ("task-crash" in rules) == (calls is after)


def test_a_helper_may_change_while_the_dag_file_is_broken(write, analyse):
    sound = dag_file(["helper.count()"])
    for change in ({"jobs": sound}, {"jobs": sound + "("}, {"limits": LIMITS[1]}, {"jobs": sound}):
        write(**change)
        rules = {finding.rule for finding in analyse(use_cache=True).findings}
    assert "task-crash" in rules


def test_a_template_is_text_only_where_it_is_rendered_as_such(write, analyse):
    dags = "\n".join(
        f"with DAG('jobs_{flag}', render_template_as_native_obj={flag}): helper.double('{{{{ 1 }}}}')"
        for flag in (True, False)
    )
    write(jobs=f"import helper\nfrom airflow import DAG\n{dags}")
    assert "task-crash" in {finding.rule for finding in analyse().findings}


def test_an_object_is_not_like_a_text(write, analyse):
    write(jobs=dag_file(["helper.load(f'orders_{helper.psycopg2.version()}')", "helper.load(helper.View())"]))
    assert "task-crash" in {finding.rule for finding in analyse().findings}


def test_a_caller_that_was_told_less_is_not_kept(write, analyse):
    pulls = "; ".join(f"pull(ti, 'count', {number})" for number in range(summaries.MAX_VARIANTS))
    more = f"""
def pull(ti, name, number): return ti.xcom_pull(task_ids=name)
@task
def first(ti=None): {pulls}
@task
def second(ti=None): pull(ti, "cuont", 0)
"""
    for calls in (["helper.first()", "helper.second()"], ["helper.second()"]):
        write(helper=HELPER + more, jobs=dag_file(["helper.count()", *calls]))
        rules = {finding.rule for finding in analyse(use_cache=True).findings}
    assert "unknown-task" in rules


def test_task_code_that_sets_up_a_librarys_object_is_still_shared(write, analyse, followed):
    more = "@task\ndef query(): psycopg2.connect().autocommit = True"
    write(helper=HELPER + more, **{name: dag_file(["helper.query()"]) for name in ("jobs", "chores")})
    analyse()
    assert followed.count("query") == 1
