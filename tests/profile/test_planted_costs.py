"""Planted costs land on their lines.

A busy machine stretches any time, so none is compared with a fixed figure alone. Each cost times itself, in the very
parse that is reported. A wait must get at least what was planted and no more than it took, and computing its CPU time.
"""

import pytest

TIMER = """
    import collections, contextlib, time
    times = collections.Counter()

    @contextlib.contextmanager
    def timed(name, clock=time.perf_counter):
        start = clock()
        yield
        times[name] += clock() - start

    def dag_id():
        return "--".join(f"{name}-{seconds:f}" for name, seconds in times.items())
"""
OWN_TIMES = "__import__('timer').dag_id()"


def own_time(result, file, name):
    (dag_id,) = result.files[file]["dags"]
    return float(dict(part.split("-") for part in dag_id.split("--"))[name])


def is_within_a_tenth(seconds, planted, took):
    return 0.9 * planted <= seconds <= 1.1 * took


@pytest.fixture(scope="module")
def planted(airflow, new_project, dag_file, tmp_path_factory):
    libraries = tmp_path_factory.mktemp("libraries")
    (libraries / "slowlib.py").write_text("import time\ntime.sleep(0.5)\n")
    (libraries / "opaque.py").write_text(
        "import time\nclass Model:\n    def __init__(self):\n        time.sleep(0.6)\n"
    )
    project = new_project(
        airflow[1],
        {
            "dagcheck.toml": 'heavy-imports = ["slowlib", "sqlalchemy", "absentlib"]',
            "dags/timer.py": TIMER,
            "dags/helper.py": """
                import time
                from timer import timed

                def wait():
                    with timed("sleep"):
                        label = "é😀"; time.sleep(0.25)
            """,
            "dags/sleeps.py": dag_file("import helper\nhelper.wait()\nhelper.wait()", OWN_TIMES),
            "dags/shared.py": "import sqlalchemy, slowlib",
            "dags/first.py": dag_file("from timer import timed\nwith timed('import'):\n    import shared", OWN_TIMES),
            "dags/second.py": dag_file("from timer import timed\nwith timed('import'):\n    import shared", OWN_TIMES),
            "dags/opaque_cost.py": dag_file(
                """
                import opaque, time
                from timer import timed
                with timed("constructor"):
                    model = opaque.Model()
                with timed("computing", time.thread_time):
                    total = sum(number % 7 for number in range(10_000_000))
            """,
                OWN_TIMES,
            ),
            "dags/branch.py": dag_file("""
                import os, time
                if os.environ.get("NEVER_SET"):
                    time.sleep(5)
            """),
            "dags/optional.py": dag_file("try:\n    import absentlib\nexcept ImportError:\n    pass"),
            "dags/many.py": """
                from airflow import DAG
                from airflow.operators.bash import BashOperator
                with DAG("many", schedule=None):
                    for number in range(2000):
                        BashOperator(task_id=f"t{number}", bash_command="true")
            """,
            "dags/pre_import.py": dag_file(
                name="'loaded' if loaded else 'not_loaded'",
                code="""
                import sys
                loaded = "airflow.example_dags" in sys.modules
                import airflow.example_dags
                """,
            ),
        },
    )
    return project.profile("-n", "3", env={"PYTHONPATH": str(libraries)})


def test_a_sleep_in_a_helper_lands_on_its_line(planted):
    measured = planted.measured("dags/helper.py", "time.sleep")
    assert (measured["status"], measured["calls"]) == ("confirmed", 2)
    assert is_within_a_tenth(measured["seconds"], 0.5, own_time(planted, "sleeps", "sleep"))
    assert measured["cpu_seconds"] < measured["seconds"] / 10
    assert not planted.at("unflagged", "dags/helper.py", "time.sleep")


def test_both_files_pay_for_a_shared_import(planted):
    verdicts = {each["subject"]: each["measured"] for each in planted.at("findings", "dags/shared.py", "slowlib")}
    assert (verdicts["slowlib"]["status"], verdicts["slowlib"]["calls"]) == ("confirmed", 2)
    for name in ("first", "second"):
        paid = verdicts["slowlib"]["files"][f"dags/{name}.py"]
        assert is_within_a_tenth(paid, 0.5, own_time(planted, name, "import"))
        assert planted.files[name]["seconds"] >= paid
    assert verdicts["sqlalchemy"]["status"] == "negligible"


def test_a_branch_that_is_not_taken_is_not_run(planted):
    measured = planted.measured("dags/branch.py", "time.sleep")
    assert (measured["status"], measured["calls"], measured["seconds"]) == ("not-run", 0, None)


def test_an_import_that_fails_is_not_called_negligible(planted):
    measured = planted.measured("dags/optional.py", "import absentlib")
    assert (measured["status"], measured["calls"], measured["seconds"]) == ("not-run", 1, None)


def test_slow_lines_that_no_rule_flags_are_listed(planted):
    (constructor,) = planted.at("unflagged", "dags/opaque_cost.py", "opaque.Model()")
    assert is_within_a_tenth(constructor["seconds"], 0.6, own_time(planted, "opaque_cost", "constructor"))
    (computing,) = planted.at("unflagged", "dags/opaque_cost.py", "total = ")
    assert computing["cpu_seconds"] == pytest.approx(own_time(planted, "opaque_cost", "computing"), rel=0.1)
    assert planted.at("unflagged", "dags/many.py", "BashOperator(task_id")
    assert planted.files["many"]["tasks"] == 2000


def test_each_file_has_the_median_and_spread_of_its_repeats(planted):
    assert planted.status == 0
    for file in planted.files.values():
        low, middle, high = sorted(file["samples"])
        assert (file["seconds"], file["spread"]) == (middle, high - low)
    times = [file["seconds"] for file in planted.data["files"]]
    assert times == sorted(times, reverse=True)


def test_airflow_modules_are_imported_before_the_fork(planted):
    assert planted.files["pre_import"]["dags"] == ["loaded"]


def test_live_times_a_slow_server_that_the_guard_keeps_untouched(airflow, new_project, dag_file, server):
    code = f"""
        import urllib.request
        from timer import timed
        with timed("request"):
            response = urllib.request.urlopen("{server.url}")
    """
    project = new_project(airflow[1], {"dags/timer.py": TIMER, "dags/calls.py": dag_file(code, OWN_TIMES)})
    before = server.connections
    assert "--live" in project.run().stdout
    assert server.connections == before

    live = project.profile("--live")
    measured = live.measured("dags/calls.py", "urlopen")
    assert server.connections == before + 1
    assert (measured["status"], measured["calls"]) == ("confirmed", 1)
    assert is_within_a_tenth(measured["seconds"], 0.4, own_time(live, "calls", "request"))
    assert live.files["calls"]["previous"] is None  # a guarded time is not compared with a live one
