"""The timing history, and the flags that use it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dagcheck.errors import UsageError
from dagcheck.profile.history import History, Stored
from dagcheck.profile.timing import Past, Timing
from dagcheck.profile.worker.protocol import empty_parse


def timing(*samples, past=None, outcome="ok"):
    parse = {**empty_parse("dags/a.py"), "seconds": sorted(samples)[len(samples) // 2], "outcome": outcome}
    return Timing(parse, samples, past)


def sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_previous_and_best_come_from_the_same_setup_and_from_whole_parses(tmp_path):
    history = History(tmp_path / "h", "2.11.2", live=False)
    for each in (timing(2.0), timing(1.0), timing(3.0, 3.0, 3.5), timing(0.1, outcome="failed")):
        history.write({each.path: Stored(each, "")}, reset=False)
    assert history.read() == ({"dags/a.py": Past(previous=3.0, previous_spread=0.5, best=1.0)}, {})
    assert History(tmp_path / "h", "2.11.2", live=True).read() == ({}, {})
    assert History(tmp_path / "h", "3.3.2", live=False).read() == ({}, {})


@pytest.mark.parametrize(
    ("samples", "previous", "previous_spread", "change"),
    [
        ((1.05,), 1, 0, 0),
        ((0.015,), 0.001, 0, 0),
        ((1.0, 1.25, 1.5), 1, 0, 0),
        ((1.25,), 1, 0.5, 0),
        ((1.25,), 1, 0.1, 0.25),
        ((0.5,), 1, 0.1, -0.5),
    ],
)
def test_a_change_inside_the_noise_is_none(samples, previous, previous_spread, change):
    assert timing(*samples, past=Past(previous, previous_spread, previous)).change == change


def rows(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT path, airflow, live, seconds, measured_at FROM timings ORDER BY id").fetchall()


def test_a_history_that_the_first_release_wrote_opens_whole(one_airflow, new_project, dag_file):
    """It holds two guarded runs and a live one on Airflow 2.11.2, and one on 3.3.2. Never write it anew."""
    project = new_project(one_airflow, {f"dags/{name}.py": dag_file() for name in ("orders", "stöck")})
    path = shutil.copy(Path(__file__).parent / "history-0.1.0.sqlite", project.root / "history")
    before = rows(path)
    assert len(before) == 8
    for airflow, live in {row[1:3] for row in before}:
        pasts, _ = History(path, airflow, live).read()
        for file in ("dags/orders.py", "dags/stöck.py"):
            times = [row[3] for row in before if row[:3] == (file, airflow, live)]
            assert (pasts[file].previous, pasts[file].best) == (times[-1], min(times))

    orders = project.profile("--history", path, "--skip-unchanged").files["orders"]
    guarded = [row[3] for row in before if row[:3] == ("dags/orders.py", "2.11.2", 0)]
    assert (orders["previous"], orders["skipped"]) == (guarded[-1], False)
    assert rows(path)[:-2] == before


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_text("not a database " * 20), "not a database"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer dagcheck"),
        (lambda path: sql(path, "PRAGMA application_id = 0"), "another program's"),
    ],
)
def test_an_unusable_history_is_refused_and_kept_even_on_reset(tmp_path, spoil, reason):
    path = tmp_path / "h"
    history = History(path, "2.11.2", live=False)
    history.write({}, reset=False)
    spoil(path)
    before = path.read_bytes()
    for action in (history.read, lambda: history.write({}, reset=True)):
        with pytest.raises(UsageError, match=reason):
            action()
    assert path.read_bytes() == before


def test_skip_unchanged_sees_edits_to_modules_and_data_and_reset_forgets(one_airflow, new_project, dag_file):
    project = new_project(
        one_airflow,
        {
            "dags/inner.py": "",
            "dags/outer.py": "import inner",
            "dags/imports.py": dag_file("import outer"),
            "dags/size.txt": "1",
            "dags/reads.py": dag_file("import pathlib\npathlib.Path(__file__).with_name('size.txt').read_text()"),
            "dags/tables/a.sql": "",
            "dags/lists.py": dag_file("import pathlib\nlist(pathlib.Path(__file__).with_name('tables').glob('*'))"),
            "dags/staged.py": dag_file("import os\nos.getenv('STAGE')"),
            "dags/same.py": dag_file("import time\ntime.sleep(0.1)"),
        },
    )
    first = project.profile()
    project.write(
        {
            "dags/inner.py": "import time\ntime.sleep(1)",
            "dags/size.txt": "2",
            "dags/tables/b.sql": "",
            "dags/new.py": dag_file(),
        }
    )
    second = project.profile("--skip-unchanged", "--order", "asc", "--budget", "0.09", env={"STAGE": "prod"})
    assert [name for name, file in second.files.items() if file["skipped"]] == ["same"]
    assert second.measured("dags/same.py", "time.sleep") == first.measured("dags/same.py", "time.sleep")
    assert second.files["same"]["over_budget"] and second.status == 1
    edited = second.files["imports"]
    assert edited["previous"] == edited["best"] == first.files["imports"]["seconds"]
    assert edited["difference"] == edited["seconds"] - edited["previous"]
    times = [file["seconds"] for file in second.data["files"]]
    assert times == sorted(times)

    third = project.profile("--reset-db", "--skip-unchanged", "--budget", "30")
    assert {(file["skipped"], file["previous"]) for file in third.files.values()} == {(False, None)}
    assert third.status == 0
