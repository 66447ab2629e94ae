"""`dagcheck changes`: what it reports, and what it must not."""

import pytest

CHAIN = "Empty(task_id='a') >> Empty(task_id='b')"
NOTHING = {"dags": [], "uncertain": [], "findings_new": [], "findings_gone": []}


@pytest.fixture
def compare(repo):
    def run(before, after):
        repo.commit(before if isinstance(before, dict) else {"dags/a.py": before})
        files = after if isinstance(after, dict) else {"dags/a.py": after}
        for name in [name for name, content in files.items() if content is None]:
            (repo.root / name).unlink()
        repo.write({name: content for name, content in files.items() if content is not None})
        found = repo.json("changes")
        return {key: found[key] for key in NOTHING}

    return run


def arguments(dags):
    return [(each["task_id"], each["name"], each["before"], each["after"]) for dag in dags for each in dag["arguments"]]


def kinds(dags):
    return [(dag["dag_id"], dag["change"]) for dag in dags]


def test_tasks_and_edges(compare, repo, source):
    found = compare(source(CHAIN), source("Empty(task_id='a') >> [Empty(task_id='c'), Empty(task_id='d')]"))
    (dag,) = found["dags"]
    assert (dag["dag_id"], dag["change"], dag["arguments"]) == ("d", "changed", [])
    assert (dag["tasks_added"], dag["tasks_removed"]) == (["c", "d"], ["b"])
    assert (dag["edges_added"], dag["edges_removed"]) == ([["a", "c"], ["a", "d"]], [["a", "b"]])
    assert repo.text("changes").splitlines()[:7] == [
        "Tasks and their order",
        "  d: 1 task removed, 2 tasks added, 1 edge removed, 2 edges added",
        "    - task b (EmptyOperator)",
        "    + task c (EmptyOperator)",
        "    + task d (EmptyOperator)",
        "    - a → b",
        "    + a → c, d",
    ]


def test_dags_come_go_and_are_renamed_and_the_dangerous_is_first(compare, repo, source):
    start = "start_date=datetime(2024, 1, 1), schedule='@daily', max_active_runs=1, catchup="
    before = {
        "dags/a.py": source(CHAIN, name="old"),
        "dags/b.py": source("Empty(task_id='x')", name="gone"),
        "dags/c.py": source("Empty(task_id='a', retries=1)", start + "False", "kept"),
    }
    after = {
        "dags/a.py": source(CHAIN, name="new"),
        "dags/b.py": None,
        "dags/c.py": source("Empty(task_id='a', retries=2)", start + "True", "kept"),
        "dags/e.py": source("Empty(task_id='y')", name="fresh"),
    }
    dags = compare(before, after)["dags"]
    assert kinds(dags) == [
        ("fresh", "added"),
        ("gone", "removed"),
        ("kept", "changed"),
        ("old", "removed"),
        ("new", "added"),
    ]
    assert (dags[3]["renamed_to"], dags[4]["renamed_from"], dags[4]["tasks_added"]) == ("new", "old", ["a", "b"])
    assert repo.text("changes", "HEAD").splitlines()[:12] == [
        "DAGs removed or renamed",
        "  gone is removed with dags/b.py",
        "  old is renamed to new, which starts with no history of runs",
        "",
        "When DAGs run",
        "  catchup: False → True in kept; with catchup on, Airflow makes up the runs missed since 2024-01-01",
        "",
        "New DAGs",
        "  fresh in dags/e.py: 1 task, schedule none",
        "",
        "Arguments",
        "  retries: 1 → 2 in kept, task a",
    ]


def test_one_edit_to_a_shared_default_is_one_line(compare, repo, source):
    body = """
        for n in "xy": Bash(task_id=n, bash_command=f"run {n} --image app:{TAG} --to " + n)
        Empty(task_id="z", retries=0)
    """
    dags = {
        f"dags/{name}.py": source(body, "schedule=None, default_args=ARGS", name, "from common import *")
        for name in "abc"
    }
    common = "ARGS = {{'retries': {}}}\nTAG = {!r}"
    found = compare({**dags, "dags/common.py": common.format(1, "1.9")}, {"dags/common.py": common.format(3, "2.0")})
    assert ("x", "retries", 1, 3) in arguments(found["dags"])
    assert repo.text("changes").splitlines()[:-2] == [
        "Arguments",
        "  bash_command: … --image app:1.9 --to … → … --image app:2.0 --to … in 6 tasks of 3 DAGs: a, b, c",
        "  retries: 1 → 3 in 6 tasks of 3 DAGs: a, b, c",
    ]


def test_a_change_inside_a_value_is_named_by_its_path(compare, repo, source):
    body = "Bash(task_id='a', bash_command='x', env={{'A': '1', 'B': Variable.get('b'), 'C': {!r}}})"
    compare(source(body.format("eu")), source(body.format("us")))
    assert '  env["C"]: "eu" → "us" in d, task a' in repo.text("changes").splitlines()


SAME = [
    ("schedule_interval='@daily'", "schedule='0 0 * * *'"),
    ("schedule=None, tags=['a', 'b']", "tags=('b', 'a'), schedule=None"),
    ("schedule=None", "schedule=None, catchup=True, description=None"),
    ("schedule=timedelta(hours=24)", ""),
    (
        "schedule=None, start_date=datetime(2024, 1, 1)",
        "schedule=None, default_args={'start_date': datetime(2024, 1, 1)}",
    ),
    ("schedule=None, doc_md='''  Text  \n here'''", "schedule=None, doc_md='Text\\nhere'"),
    ("schedule=[Dataset('x')]", "schedule=[datasets.Dataset('x')]"),
    ("schedule=Variable.get('s')", "schedule=(\nVariable.get('s'))"),
]


@pytest.mark.parametrize(("before", "after"), SAME)
def test_another_way_to_say_the_same(compare, source, before, after):
    found = compare(source(CHAIN, before), source(CHAIN, after, top="from airflow import datasets"))
    assert (found["dags"], found["uncertain"]) == ([], [])


def test_a_refactoring_shows_nothing(compare, source):
    helper = """
        import requests
        from airflow.decorators import task
        REGIONS = requests.get("https://example.com").json()
        def notify(context): pass
        @task
        def load(rows): pass
    """
    before = """
        a = Bash(task_id="a", bash_command="x", retries=2, on_failure_callback=notify, trigger_rule="all_done")
        Empty(task_id="b", retries=2, params={"regions": REGIONS}) >> a
        load(a.output)
    """
    after = """
        b = Empty(task_id="b", params=dict(regions=REGIONS))
        a = Bash(bash_command="x", task_id="a", on_failure_callback=notify, trigger_rule=TriggerRule.ALL_DONE)
        a.set_upstream(b)
        load(a.output)
    """
    moved = source(after, "schedule=None, default_args={'retries': 2}", top="from lib.steps import *")
    old = source(before.replace("load(", "load.override(retries=2)("), top=helper)
    assert compare(old, {"dags/a.py": None, "dags/z.py": moved, "dags/lib/steps.py": helper}) == NOTHING


UNSURE = [
    ("Empty(task_id='a', retries=1)", "Empty(task_id='a', retries=int(Variable.get('n')))"),
    ("Empty(task_id='a', pool=Variable.get('x'))", "Empty(task_id='a', pool=Variable.get('y'))"),
    ("Empty(task_id='a', pool='eu_x')", "Empty(task_id='a', pool=f\"{Variable.get('region')}_x\")"),
    ("Empty(task_id='a', retries=1)", "Empty(task_id='a', **Variable.get('x', deserialize_json=True))"),
    ("Empty(task_id='load_eu')", "for n in Variable.get('x').split(): Empty(task_id=f'load_{n}')"),
    (CHAIN, "import tools\ntools.wire(Empty(task_id='a'), Empty(task_id='b'))"),
    ("pass", "if Variable.get('x'): Empty(task_id='a')"),
    ("Empty(task_id='a')", "if Variable.get('x'): Empty(task_id='a')"),
]


@pytest.mark.parametrize(("before", "after"), [*UNSURE, *(pair[::-1] for pair in UNSURE)])
def test_what_is_unknown_is_never_a_sure_change(compare, repo, source, before, after):
    found = compare(source(before), source(after))
    assert (found["dags"], kinds(found["uncertain"])) == ([], [("d", "changed")])
    assert "May have changed" in repo.text("changes")


def test_what_is_known_beside_the_unknown_is_still_compared(compare, source):
    body = (
        "Bash(task_id='a', bash_command=f\"{} {{Variable.get('x')}}\")\nEmpty(task_id=f\"x_{{Variable.get('x')}}\")\n"
    )
    (dag,) = compare(source(body.format("cp") + "Empty(task_id='b')"), source(body.format("mv")))["dags"]
    assert (dag["tasks_removed"], [each["name"] for each in dag["arguments"]]) == (["b"], ["bash_command"])


def test_a_dag_whose_id_becomes_unknown_is_not_called_removed(compare, source):
    found = compare(source(name="sales_eu"), source(name="ID").replace("'ID'", "f\"sales_{Variable.get('x')}\""))
    assert (found["dags"], kinds(found["uncertain"])) == ([], [("sales_eu", "removed"), (None, "added")])


@pytest.mark.parametrize("fault", ["(", "Empty(task_id='a'); Empty(task_id='a')"])
def test_a_file_that_stops_loading_loses_its_dags(compare, repo, source, fault):
    found = compare(source(), source(fault))
    assert kinds(found["dags"]) == [("d", "removed")]
    assert [finding["level"] for finding in found["findings_new"]] == ["error"]
    assert "Airflow loses d, as the import fails: " in repo.text("changes")
    assert kinds(compare({}, source())["dags"]) == [("d", "added")]


def test_dags_that_are_lost_for_one_reason_share_a_line(compare, repo, source):
    files = {f"dags/{name}.py": source("from helpers import owner", name=name) for name in "abc"}
    compare({**files, "dags/helpers.py": "owner = 'ops'"}, {"dags/helpers.py": "team = 'ops'"})
    assert "Airflow loses a, b, c, as the import fails: helpers has no owner (dags/a.py:" in repo.text("changes")


def test_a_new_release_of_airflow_changes_defaults(compare):
    text = """
        from datetime import datetime
        from airflow import DAG
        dag = DAG("d", schedule="@daily", start_date=datetime(2024, 1, 1))
    """
    found = compare(text, {"dagcheck.toml": 'airflow-version = "3.0"'})
    assert arguments(found["dags"]) == [(None, "catchup", True, False)]


def test_findings_new_and_gone(compare, source):
    before = source(top="import time, requests\nrequests.get('http://a')\ntime.sleep(1)")
    found = compare(before, source(top="import requests\nrequests.get('http://b')\nrequests.get('http://a')"))
    line = before.splitlines().index("requests.get('http://a')") + 1
    assert [(each["rule"], each["line"]) for each in found["findings_new"]] == [("parse-time-network", line)]
    assert [each["rule"] for each in found["findings_gone"]] == ["parse-time-sleep"]


@pytest.mark.parametrize("helper", [None, "def wait(:", "def waits(): pass"])
def test_a_finding_behind_a_broken_import_is_not_gone(compare, source, helper):
    before = {
        "dags/a.py": source(top="from slow import wait\nwait()"),
        "dags/slow.py": "import time\ndef wait(): time.sleep(1)",
    }
    found = compare(before, {"dags/slow.py": helper})
    assert found["findings_new"]
    assert not found["findings_gone"]


def test_untracked_files_count_unless_git_ignores_them(compare, source):
    after = {"dags/new.py": source(name="new"), "dags/scratch/x.py": source(name="x", top="import time; time.sleep(1)")}
    found = compare({"dags/a.py": source(), ".gitignore": "scratch/"}, after)
    assert (kinds(found["dags"]), found["findings_new"]) == ([("new", "added")], [])


def test_the_first_dag_and_the_last(compare, source):
    assert kinds(compare({}, source())["dags"]) == [("d", "added")]
    assert kinds(compare({}, {"dags/a.py": None})["dags"]) == [("d", "removed")]


def test_the_cache_changes_nothing_and_saves_the_work(compare, repo, source, monkeypatch):
    from dagcheck.analysis.checker import Checker

    compare({f"dags/{name}.py": source(name=name) for name in "abc"}, {"dags/a.py": source(CHAIN, name="a")})
    repo.write({"dags/a.py": source(CHAIN + " >> Empty(task_id='c')", name="a")})
    evaluated, make = [], Checker.make
    monkeypatch.setattr(Checker, "make", lambda *given: evaluated.append(given[3]) or make(*given))
    warm = repo.text("changes")
    assert evaluated == ["dags/a.py"]
    assert warm == repo.text("changes", "--no-cache")


def test_airflow_agrees_on_what_means_the_same(ask_airflow):
    from dagcheck.graph.compare import PRESETS

    code = """
        from airflow.utils.dates import cron_presets
        from airflow.utils.state import DagRunState, TaskInstanceState
        from airflow.utils.trigger_rule import TriggerRule
        from airflow.utils.weight_rule import WeightRule
        members = [*DagRunState, *TaskInstanceState, *TriggerRule, *WeightRule]
        answer = [cron_presets, [member.name for member in members if member != member.name.lower()]]
    """
    assert ask_airflow(code) == [PRESETS, []]


def test_a_lost_id_that_another_dag_still_names(compare, repo, source):
    trigger = source("TriggerDagRunOperator(task_id='go', trigger_dag_id='target')", name="caller")
    compare({"dags/a.py": trigger, "dags/b.py": source(name="target")}, {"dags/b.py": None})
    assert "target is removed with dags/b.py; a trigger or sensor still names it in caller\n" in repo.text("changes")


def test_lists_and_a_new_operator_are_worded_briefly(compare, repo, source):
    before = source("Empty(task_id='a', retries=1, pool='x')", "schedule=None, tags=['a', 'b']")
    compare(before, source("Bash(task_id='a', retries=2, bash_command='x')", "schedule=None, tags=['a', 'c', 'b']"))
    assert repo.text("changes").splitlines()[:7] == [
        "Arguments",
        '  tags: gains "c" in d',
        "  In d, task a:",
        '    operator: "EmptyOperator" → "BashOperator"',
        "    retries: 1 → 2",
        '    pool: "x" → "default_pool"',
        "    now set: bash_command",
    ]


def test_the_content_of_template_files(compare, repo, source):
    body = "Bash(task_id='a', bash_command='run.sh'); Bash(task_id='b', bash_command='other.sh')"
    before = {"dags/a.py": source(body), "dags/run.sh": "{% include 'part.sh' %}", "dags/other.sh": "x\ny\n"}
    found = compare({**before, "dags/part.sh": "old"}, {"dags/part.sh": "new", "dags/other.sh": b"x\r\ny\r\n"})
    assert [dag["template_files"] for dag in found["dags"]] == [[{"task_id": "a", "path": "dags/part.sh"}]]
    assert "  dags/part.sh changed, for d, task a\n" in repo.text("changes")


def test_defaults_count_as_values(compare, source):
    spelt_out = "Bash(task_id='a', bash_command='x', retries=0, depends_on_past=False, append_env=False, pool='p')"
    found = compare(source("Bash(task_id='a', bash_command='x')"), source(spelt_out))
    assert (arguments(found["dags"]), found["uncertain"]) == ([("a", "pool", "default_pool", "p")], [])
    found = compare({}, {"airflow.cfg": "[core]\ndefault_task_retries = 5\nmax_active_runs_per_dag = 2"})
    assert arguments(found["dags"]) == [(None, "max_active_runs", 16, 2)]


def test_learning_the_release_changes_no_default(compare):
    before = {"dagcheck.toml": "", "dags/a.py": "from airflow import DAG\ndag = DAG('d')"}
    found = compare(before, {"dagcheck.toml": 'airflow-version = "2.10"'})
    assert (found["dags"], found["uncertain"]) == ([], [])


def test_a_condition_on_assets(compare, repo, source):
    top = "a, b, c = map(Dataset, 'abc')"
    found = compare(source(CHAIN, "schedule=a | b | c", top=top), source(CHAIN, "schedule=a & (b | c)", top=top))
    assert kinds(found["dags"]) == [("d", "changed")]
    assert '→ Dataset("a") & (Dataset("b") | Dataset("c")) in d' in repo.text("changes")
    assert [link["target"] for link in repo.json("dags")["dags"][0]["links"]] == ["a", "b", "c"]


def test_a_member_of_an_enumeration_stands_for_its_text(compare, source):
    top = "from enum import Enum\nclass Team(str, Enum):\n    OPS = {!r}"
    member = "Empty(task_id='a', owner=Team.OPS)"
    assert compare(source("Empty(task_id='a', owner='ops')"), source(member, top=top.format("ops"))) == NOTHING
    assert arguments(compare({}, source(member, top=top.format("sre")))["dags"]) == [("a", "owner", "ops", "sre")]


def test_a_duplicate_id_neither_loses_nor_adds_a_dag(compare, source):
    found = compare({"dags/a.py": source(), "dags/b.py": source()}, {"dags/b.py": source(name="b")})
    assert kinds(found["dags"]) == [("b", "added")]
    found = compare({}, {"dags/c.py": source()})
    assert (found["dags"], found["findings_new"][0]["rule"]) == ([], "duplicate-dag-id")


def test_naming_a_folder_in_the_settings_adds_no_dag(compare, source):
    before = {"dags/a.py": source(), "flows/b.py": source(name="b")}
    assert compare(before, {"dagcheck.toml": 'airflow-version = "2.10"\ndag-folders = ["dags", "flows"]'}) == NOTHING


def test_a_project_that_the_commit_lacks(repo, source, monkeypatch):
    repo.commit()
    repo.write({"new/dagcheck.toml": "", "new/dags/a.py": source()})
    monkeypatch.chdir("new")
    assert kinds(repo.json("changes")["dags"]) == [("d", "added")]


def test_the_arguments_of_a_dag_function_are_its_params(compare):
    text = "from airflow.decorators import dag\n@dag(schedule=None, params={{'a': 1}})\ndef d(days={}): pass\nd()"
    found = compare(text.format(7), text.format(30))
    assert arguments(found["dags"]) == [(None, "params", {"a": 1, "days": 7}, {"a": 1, "days": 30})]


def test_one_edit_to_many_items_of_a_list_is_one_line(compare, repo, source):
    body = "Empty(task_id='a', params={{'all': [{{'store': {!r}, 'key': key}} for key in 'xyz']}})"
    compare(source(body.format("old")), source(body.format("new")))
    assert repo.text("changes").splitlines()[1:3] == ['  params["all"][…]["store"]: "old" → "new" in d, task a', ""]


@pytest.mark.parametrize(
    ("after", "sure", "unsure"),
    [
        ({"dags/a.py": "import airflow, team\nDOC = team.readme('dag')"}, [("d", "removed")], []),
        ({"dags/a.py": "import airflow, team\nDOC = team.readme('dag')\nd = team.make('d')"}, [], [("d", "removed")]),
        ({"dags/a.py": None, "dags/b.py": "import airflow, team\ndag = team.make('d')"}, [], [("d", "removed")]),
    ],
)
def test_only_a_new_call_to_an_unknown_package_may_have_taken_a_dag_over(compare, source, after, sure, unsure):
    found = compare(source(top="import team\nDOC = team.readme('dag')"), after)
    assert (kinds(found["dags"]), kinds(found["uncertain"])) == (sure, unsure)
