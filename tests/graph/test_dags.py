"""`dagcheck dags` as a table, as a picture and as JSON."""

import random

import pytest

from dagcheck.graph.render import lanes

DIAMOND = """
    start, end = Empty(task_id="start"), Empty(task_id="end", trigger_rule=TriggerRule.ALL_DONE)
    with TaskGroup("load") as load:
        Bash(task_id="orders", bash_command="x")
        Bash.partial(task_id="files").expand(bash_command=["x", "y"])
    start >> load >> end
"""


def only_dag(repo, *arguments):
    (dag,) = repo.json("dags", *arguments)["dags"]
    return dag


def test_the_table(repo, source):
    sales = source(DIAMOND, "schedule='@daily', tags=['x', 'y'], default_args={'owner': 'ops'}", "sales")
    stock = source("Empty(task_id=Variable.get('name'))", "schedule=[Dataset('s3://sales')]", "stock")
    repo.write({"dags/sales.py": sales, "dags/stock.py": stock})
    assert repo.text("dags").splitlines() == [
        "DAG    Schedule       Tasks  Owner    Tags  File",
        "sales  @daily             4  ops      x, y  dags/sales.py",
        "stock  on s3://sales     1?  airflow        dags/stock.py",
        "",
        "2 DAGs in 2 files; 1 marked ? may have more tasks or dependencies, and --dag ID says why.",
    ]


def test_one_graph(repo, source):
    repo.write({"dags/a.py": source(DIAMOND)})
    assert repo.text("dags", "--dag=d").split("\n\n")[1:] == [
        "○    start        EmptyOperator\n"
        "├─●  load.orders  BashOperator\n"
        "● │  load.files   BashOperator, mapped\n"
        "│ │\n"
        "●─╯  end          EmptyOperator, trigger rule all_done",
        "4 tasks and 4 edges.\n",
    ]


def test_a_wide_graph_or_a_cycle_names_what_each_task_follows(repo, source):
    wide = "[Empty(task_id=f't{n}') for n in range(30)] >> Empty(task_id='end')"
    cycle = "a, b = Empty(task_id='a'), Empty(task_id='b')\na >> b >> a"
    repo.write({"dags/a.py": source(wide, name="wide"), "dags/b.py": source(cycle, name="cycle")})
    assert f"after {', '.join(f't{n}' for n in range(30))}\n" in repo.text("dags", "--dag=wide")
    assert "after b\n" in repo.text("dags", "--dag=cycle")


def edges_read_from(rows):
    """Follow the lines of a picture, as a reader does."""
    lanes_now, edges = {}, set()
    for drawing, task in rows:
        cells = dict(enumerate(drawing[::2].replace("○", "●")))
        feeding = [column for column, cell in cells.items() if cell in "├┤┼╰╯┴●" and column in lanes_now]
        edges |= {(lanes_now[column][0], task) for column in feeding if lanes_now[column][1] or cells[column] != "●"}
        lanes_now = {column: (lanes_now[column][0], True) for column, cell in cells.items() if cell in "│├┤┼"}
        lanes_now |= {column: (task, False) for column, cell in cells.items() if cell == "●"}
    return edges


@pytest.mark.parametrize("seed", range(3))
def test_the_picture_shows_every_edge_and_no_other(seed):
    choose = random.Random(seed)
    for _ in range(300):
        tasks = [f"t{number}" for number in range(choose.randint(1, 12))]
        edges = {(a, b) for at, a in enumerate(tasks) for b in tasks[at + 1 :] if choose.random() < 0.25}
        choose.shuffle(tasks)
        assert edges_read_from(lanes.rows(lanes.in_order(tasks, edges), 20)) == edges


def test_json_has_effective_arguments(repo, source):
    body = """
        with TaskGroup("g", default_args={"retries": 2}):
            a = Bash(task_id="a", bash_command=f"run {Variable.get('x')}", pool=Variable.get("pool"))
        b = PythonOperator(task_id="b", python_callable=notify, op_args=[a.output])
    """
    arguments = "schedule_interval='@daily', default_args={'retries': 1, 'retry_delay': timedelta(minutes=5)}"
    repo.write({"dags/a.py": source(body, arguments, top="def notify(x): pass")})
    dag = only_dag(repo)
    a, b = dag["tasks"]
    assert (dag["dag_id"], dag["dag_file"], dag["complete"], dag["gaps"]) == ("d", "dags/a.py", True, [])
    assert (dag["arguments"]["schedule"], dag["arguments"]["catchup"]) == ("@daily", True)
    assert (a["task_id"], a["operator"], a["downstream"], a["group"]) == ("g.a", "BashOperator", ["b"], "g")
    assert {name: a["arguments"][name] for name in a["arguments_set"]} == {
        "bash_command": {"$unknown": "run {Variable.get('x')}"},
        "pool": {"$unknown": "Variable.get('pool')"},
        "retries": 2,
        "retry_delay": {"$seconds": 300},
    }
    assert (b["arguments"]["retries"], b["arguments"]["python_callable"]) == (1, {"$function": "notify"})
    assert b["arguments"]["op_args"] == [{"$call": "XComArg", "args": ["g.a"], "kwargs": {}}]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("Empty(task_id=f\"load_{Variable.get('x')}\")", "id is only known"),
        ("if Variable.get('x'): Empty(task_id='a')", "a task exists only if"),
        ("a, b = Empty(task_id='a'), Empty(task_id='b')\nif Variable.get('x'): a >> b", "a dependency exists only if"),
        ("Empty(task_id='a'); Empty(task_id='a')", "the import fails"),
    ],
)
def test_each_gap_has_its_reason_and_place(repo, source, body, reason):
    repo.write({"dags/a.py": (text := source(body))})
    dag = only_dag(repo)
    (gap,) = dag["gaps"]
    assert not dag["complete"]
    assert reason in gap["reason"]
    assert (gap["path"], gap["line"]) == ("dags/a.py", text.count("\n"))
    assert f"{gap['reason']} (dags/a.py:{gap['line']})" in repo.text("dags", "--dag=d")


def test_a_file_that_fails_is_named(repo, source):
    repo.write({"dags/a.py": source(), "dags/b.py": source("(", name="b")})
    assert "Airflow gets no DAG from dags/b.py: the import fails" in repo.text("dags")
    assert [file["dag_file"] for file in repo.json("dags")["files_not_followed"]] == ["dags/b.py"]


def test_ties_to_other_dags_are_shown_from_both_ends(repo, source):
    first = "TriggerDagRunOperator(task_id='go', trigger_dag_id='second', outlets=[Dataset('s3://x')])"
    second = "ExternalTaskSensor(task_id='wait', external_dag_id='first', external_task_id='go')"
    repo.write(
        {
            "dags/a.py": source(first, name="first"),
            "dags/b.py": source(second, "schedule=[Dataset('s3://x')]", "second"),
        }
    )
    assert repo.text("dags", "--dag=first").split("\n\n")[2].splitlines() == [
        "Between DAGs:",
        "  go triggers DAG second",
        "  go updates asset s3://x",
        "  DAG second runs on asset s3://x",
        "  DAG second (task wait) waits for go in DAG first",
    ]


def test_choosing_dags(repo, source):
    helper = "from airflow.operators.empty import EmptyOperator\ndef step(): return EmptyOperator(task_id='s')"
    uses = source("step()", name="sales_eu", top="from helper import step")
    repo.write({"dags/helper.py": helper, "dags/eu/a.py": uses, "dags/b.py": source(name="sales_us"), "x/y.txt": ""})
    for arguments in ["dags/eu"], ["dags/eu/a.py"], ["dags/helper.py"], ["--dag=*_eu"]:
        assert only_dag(repo, *arguments)["dag_id"] == "sales_eu"
    assert len(repo.json("dags", "--dag=sales_*", "--dag=sales_us")["dags"]) == 2
    for arguments, error in [
        (["--dag=sales_uk"], "no DAG has the id `sales_uk`; did you mean `sales_u"),
        (["sales_us"], "use `--dag sales_us`"),
        (["x"], "no DAG file found in"),
    ]:
        done = repo.run("dags", *arguments)
        assert (done.status, done.out) == (2, "")
        assert error in done.err


def test_whoever_meant_to_check_the_folder_is_told_how(repo, source):
    repo.write({"dags/a.py": source()})
    assert "dagcheck check dags" in repo.run("dags").err


def test_values_that_share_their_parts_stay_small(repo, source):
    top = "x = [1]\nfor _ in range(200): x = [x, x]"
    repo.write({"dags/a.py": source("Empty(task_id='a', params={'x': x})", top=top)})
    assert len(repo.text("dags", "--format=json")) < 20_000_000


def test_control_characters_do_not_reach_the_terminal(repo, source):
    repo.write({"dags/a.py": source("Empty(task_id='a', owner='\\x1b[2J[red]x\\n::error::y')")})
    for arguments in [], ["--dag=d"]:
        assert "\\x1b[2J[red]x\\n::err" in repo.text("dags", *arguments)


def test_unknown_assets_tie_nothing_together(repo, source):
    asset = "[Dataset(Variable.get('x'))]"
    repo.write(
        {
            "dags/a.py": source(f"Empty(task_id='a', outlets={asset})"),
            "dags/b.py": source(arguments=f"schedule={asset}", name="b"),
        }
    )
    assert "DAG b" not in repo.text("dags", "--dag=d")
    assert repo.text("dags", "--format=mermaid").count("[(") == 2
