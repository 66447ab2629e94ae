"""The cache, shared modules and the process pool never change a result."""

import json
import os
import pickle
import random
import signal
import subprocess
import sys
import time

import pytest

from dagcheck.analysis import Analyser
from dagcheck.analysis.checker import Checker
from dagcheck.analysis.products import Product
from dagcheck.analysis.shelf import MAX_ADDITIONS
from dagcheck.cache import unpack
from dagcheck.cli import main
from dagcheck.cli.replay import LastRun
from dagcheck.project.load import load_project
from dagcheck.rules import RULES
from dagcheck.syntax.ahead import FORKS, Ahead, can_go_ahead

MODULES = ["alpha", "beta", "pkg.gamma", "pkg.delta"]
HELPER_LINES = [
    "import pandas",
    "import pandas  # dagcheck: ignore[heavy-import] needed",
    "NAME = 'shared'",
    "NAME = __name__",
    "ARGS = {{'execution_timeout': timedelta(hours=1)}}",
    "import {module}",
    "import {module}; {module}.ARGS['catchup'] = False",
    "from {module} import NAME, ARGS",
    "try:\n    import {module}\nexcept ImportError:\n    import time; time.sleep(1)",
    "from airflow.models import Variable\ndef build(): return Variable.get('k')",
    "import json\nNAME = json.load(open(__file__.split('/dags/')[0] + '/dags/name.json'))",
    "from airflow import DAG\nwith DAG('in_helper'): pass",
    "def broken(:",
]
DAG_LINES = ["", "m.build()", "m.ARGS['retrys'] = 1", "m.ARGS.clear()", "import {module}", "m.NAME += '_x'"]
SETTINGS = ["", "airflow-version = '3.1'", "ignore = ['DAG101']", "heavy-imports = ['alpha']", "select = ['DAG2']"]
SOURCES = Product("sources", lambda evaluation: evaluation.world.source("dags/keys.py"))


def helper(chance):
    lines = [chance.choice(HELPER_LINES).format(module=chance.choice(MODULES)) for _ in range(chance.randint(1, 3))]
    return "\n".join(["from datetime import timedelta\nNAME, ARGS = 'plain', {}\ndef build(): pass", *lines])


def dag_file(chance):
    lines = [chance.choice(DAG_LINES).format(module=chance.choice(MODULES)) for _ in range(2)]
    head = "from airflow import DAG\nfrom airflow.operators.bash import BashOperator\n"
    head += f"import {chance.choice(MODULES)} as m"
    return "\n".join([head, *lines, "with DAG(m.NAME, default_args=m.ARGS):\n    BashOperator(task_id='t')"])


def change(root, chance):
    module = (
        f"{chance.choice(['dags', 'dags', 'plugins'])}/{chance.choice([*MODULES, 'pkg.__init__']).replace('.', '/')}.py"
    )
    files = sorted(root.rglob("*.py"))
    action = chance.randrange(10)
    if action == 0 and files:
        return chance.choice(files).unlink()
    (root / module).parent.mkdir(parents=True, exist_ok=True)
    if action == 1 and files:
        return chance.choice(files).rename(root / module)
    name, text = [
        ("dagcheck.toml", chance.choice(SETTINGS)),
        ("dags/name.json", json.dumps(chance.choice(["shared", "other"]))),
        ("dags/.airflowignore", chance.choice(["", "alpha.py", "job1.py"])),
        *[(f"dags/job{chance.randrange(5)}.py", dag_file(chance))] * 3,
        *[(module, helper(chance))] * 4,
    ][chance.randrange(10)]
    return (root / name).write_text(text)


def essence(report):
    return report.findings, report.dags, report.parsed_files, report.read_files, report.unresolved


@pytest.mark.parametrize("seed", range(3))
def test_random_edits(seed, tmp_path, analyse):
    chance, kept, seen = random.Random(seed), None, set()
    (tmp_path / "dags").mkdir()
    for _ in range(80):
        change(tmp_path, chance)
        fresh = analyse()
        assert essence(analyse(use_cache=True)) == essence(fresh)

        project = load_project(tmp_path, rules=RULES)
        kept = kept if kept and kept[0] == project else (project, Analyser(project, use_cache=False))
        assert essence(kept[1].run()) == essence(fresh)

        backwards = tuple(folder._replace(files=folder.files[::-1]) for folder in project.folders)
        assert Analyser(project._replace(folders=backwards), use_cache=False).run().findings == fresh.findings
        seen |= {finding.code for finding in fresh.findings}
    assert len(seen) >= 4


def test_random_edits_and_the_replay(tmp_path, monkeypatch, capsys):
    chance, arguments, replays = random.Random(3), ["--verbose"], []
    (tmp_path / "dags").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.disable", lambda: None)
    for _ in range(50):
        if chance.random() < 0.8:
            change(tmp_path, chance)
        replays.append(status := LastRun(arguments).replay())
        outcome = main(arguments) if status is None else status, capsys.readouterr()
        assert outcome == (main([*arguments, "--no-cache"]), capsys.readouterr())
    assert 10 < replays.count(None) < 45


@pytest.fixture
def large(write):
    """Enough files for the process pool."""
    chance = random.Random(0)
    helpers = {f"dags/{module.replace('.', '/')}.py": helper(chance) for module in MODULES}
    return write({**helpers, **{f"dags/job{number}.py": dag_file(chance) for number in range(60)}})


def start(root):
    command = [sys.executable, "-m", "dagcheck", "--format", "json"]
    return subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True, start_new_session=True)


def test_two_runs_at_once(large, dagcheck):
    expected = dagcheck("--format", "json", "--no-cache").stdout
    assert json.loads(expected)["findings"]
    assert not (large / ".dagcheck_cache").exists()
    assert [run.communicate()[0] for run in [start(large), start(large)]] == [expected, expected]
    assert dagcheck("--format", "json").stdout == expected


def test_spawned_workers_as_on_macos_and_windows(large, dagcheck):
    expected = dagcheck("--format", "json", "--no-cache").stdout
    program = "import dagcheck.analysis.workers as w, dagcheck.cli as cli; w.START_METHOD = 'spawn'; cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "--format", "json"], cwd=large, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (expected, "")


def test_a_kill_while_writing(large, dagcheck):
    expected = dagcheck("--format", "json", "--no-cache").stdout
    with start(large) as run:
        while run.poll() is None and len(list(large.glob(".dagcheck_cache/*"))) < 5:
            time.sleep(0.001)
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
    assert dagcheck("--format", "json").stdout == expected


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"job", b"jab"), bytes.upper]
)
def test_damage(damage, large, dagcheck):
    expected = dagcheck("--format", "json").stdout
    for path in large.glob(".dagcheck_cache/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert dagcheck("--format", "json").stdout == expected


def test_a_cache_that_cannot_be_written(large, dagcheck):
    expected = dagcheck("--format", "json", "--no-cache")
    (large / ".dagcheck_cache").write_text("a file in its place stops even the superuser")
    done = dagcheck("--format", "json")
    assert (done.stdout, done.stderr) == (expected.stdout, "")


def test_a_warm_run_loads_neither_libcst_nor_the_evaluator(large, dagcheck):
    dagcheck()
    imported = dagcheck("--all", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "dagcheck.analysis" in imported
    assert "libcst" not in imported
    assert "dagcheck.evaluate" not in imported


SECRET = "hunter2-very-secret"
WITH_SECRET = {"dags/keys.py": f"KEY = '{SECRET}'", "dags/a.py": "import keys, airflow\ndag = airflow.DAG(keys.KEY)"}


def cached(root):
    return b"".join(path.read_bytes() for path in (root / ".dagcheck_cache").iterdir())


def test_only_the_owner_can_read_the_cache_even_if_others_could_before(write, analyse):
    folder = write({**WITH_SECRET, ".dagcheck_cache/0123456789ab": SECRET}) / ".dagcheck_cache"
    folder.chmod(0o755)
    analyse(use_cache=True)
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}


@pytest.mark.parametrize("deleted", [["dags/keys.py"], ["dags/keys.py", "dags/a.py"]])
def test_a_deleted_file_is_forgotten(write, analyse, deleted):
    root = write({**WITH_SECRET, "dags/b.py": "import airflow\ndag = airflow.DAG('b')"})
    analyse(use_cache=True)
    Analyser(load_project(root, rules=RULES)).made(SOURCES)
    assert SECRET.encode() in cached(root)
    for name in deleted:
        (root / name).unlink()
    analyse(use_cache=True)
    assert SECRET.encode() not in cached(root)


def test_a_link_in_the_place_of_the_cache_is_not_followed(write, analyse, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "form-mine").write_text("")
    (write(WITH_SECRET) / ".dagcheck_cache").symlink_to(elsewhere)
    assert analyse(use_cache=True).dags
    assert [path.name for path in elsewhere.iterdir()] == ["form-mine"]


def test_nothing_is_written_among_installed_packages(write, dagcheck):
    root = write({f"lib/site-packages/acme/{name}": text for name, text in WITH_SECRET.items()})
    assert "1 DAG file" in dagcheck("lib/site-packages/acme/dags/a.py").stdout
    assert not list(root.rglob(".dagcheck_cache"))


def test_the_cache_cannot_name_code_to_run():
    with pytest.raises(pickle.UnpicklingError):
        unpack(pickle.dumps(os.getpid))


@pytest.mark.skipif(not can_go_ahead(), reason="needs POSIX and two cores")
@pytest.mark.parametrize(
    "edit",
    [
        {"dags/keys.py": "import time\ntime.sleep(1)\nKEY = 'a'"},
        {"dags/keys.py": "import unused\nKEY = 'a'"},
        {"dags/new.py": "import airflow, unused\ndag = airflow.DAG('new')"},
    ],
)
def test_what_an_edit_needs_is_parsed_by_another_process(edit, write, dagcheck):
    write(WITH_SECRET | {"plugins/unused.py": "import time\ntime.sleep(1)\n" + "FILLS_A_PIPE = 1\n" * 5000})
    dagcheck()
    write(edit)
    done = dagcheck("--format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "libcst" not in done.stderr
    assert "parse-time-sleep" in done.stdout
    assert done.stdout == dagcheck("--format", "json", "--no-cache").stdout


def job(number, dag_id="job", first_line=""):
    return {f"dags/job{number}.py": f"{first_line}\nimport airflow\ndag = airflow.DAG('{dag_id}{number}')"}


@pytest.fixture
def twenty(write, analyse):
    for number in range(20):
        root = write(job(number))
    analyse(use_cache=True)
    return root


def test_an_edit_is_stored_beside_the_rest_until_there_are_many(twenty, write, analyse):
    [whole] = [path for path in twenty.glob(".dagcheck_cache/check-*") if b"job19" in path.read_bytes()]
    contents = [whole.read_bytes()]
    for number in range(MAX_ADDITIONS + 2):
        write(job(number % 3, f"edit{number}_"))
        assert essence(analyse(use_cache=True)) == essence(analyse(use_cache=True)) == essence(analyse())
        contents.append(whole.read_bytes())
    assert contents[0] == contents[MAX_ADDITIONS] != contents[MAX_ADDITIONS + 1] == contents[-1]


def test_an_edit_that_is_undone_needs_no_evaluation(twenty, write, analyse, monkeypatch):
    expected = essence(analyse())
    write(job(0, "other"))
    analyse(use_cache=True)
    write(job(0))
    monkeypatch.delattr(Checker, "make")
    assert essence(analyse(use_cache=True)) == expected


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_credential_that_is_taken_out_is_forgotten(twenty, write, analyse, is_deleted):
    write(job(20, first_line=f"import psycopg2; psycopg2.connect(password='{SECRET}')"))
    assert SECRET in analyse(use_cache=True).secrets
    (twenty / "dags/job20.py").unlink() if is_deleted else write(job(20))
    analyse(use_cache=True)
    assert SECRET.encode() not in cached(twenty)


@pytest.mark.skipif(not can_go_ahead(), reason="needs POSIX and two cores")
def test_the_other_process_may_be_spawned_as_on_macos(write, monkeypatch):
    monkeypatch.chdir(write({"libcst.py": "open('ran', 'w')", "marshal.py": "open('ran', 'w')"}))
    monkeypatch.setattr("dagcheck.syntax.ahead.FORKS", False)
    first, later = {"a.py": b"import a\n" * 8000}, {"b.py": b"import b"}
    ahead = Ahead(first)
    parsed = ahead.parse(first | later)
    ahead.close()
    assert [(each.path, each.imports[0]) for each in parsed] == [("a.py", ("a", 0, ())), ("b.py", ("b", 0, ()))]
    assert not os.path.exists("ran")


@pytest.mark.skipif(not FORKS, reason="the patch must be inherited")
def test_the_other_process_may_die(write, analyse, monkeypatch):
    root = write(WITH_SECRET)
    monkeypatch.setattr("dagcheck.syntax.ahead.parse_all", lambda sources: os._exit(1))
    report = Analyser(load_project(root, rules=RULES), ahead=Ahead({})).run()
    assert [dag.dag_id for dag in report.dags] == [SECRET]
