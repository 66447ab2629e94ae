"""A check that is run again repeats its output without working it out, but only if that cannot differ."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PROJECT = {
    "dags/a.py": (
        "import json, airflow, helper, lost\nfrom airflow.models import Variable\nKEY = Variable.get('k')\n"
        "dag = airflow.DAG(json.load(open(__file__.replace('a.py', 'name.json'))))\n"
    ),
    "dags/b.py": "import airflow, pandas\ndag = airflow.DAG('b')\ndef load(): return pandas.read_csv('x')\n",
    "dags/name.json": '"a"',
    "dags/helper.py": "import time; time.clock(1)\n",
    "scripts/report.py": "from b import load  \n",
    ".git/HEAD": "",
}
MANY = {f"dags/job{number}.py": f"import airflow\ndag = airflow.DAG('job{number}')" for number in range(40)}
# It names each look at the disk that the package makes by another way than `project.disk`.
WATCH = """
import functools, os, sys
def watch(path):
    frame = sys._getframe(2)
    while frame and "dagcheck" not in frame.f_globals["__name__"] and "importlib" not in frame.f_globals["__name__"]:
        frame = frame.f_back
    if frame and not isinstance(path, int) and not str(path).startswith(package):
        print("LOOK", frame.f_globals["__name__"], file=sys.__stderr__)
def watched(look):
    return functools.partial(lambda path, *more, **named: watch(path) or look(path, *more, **named))  # never a method
import dagcheck
package = dagcheck.__path__[0]
for name in ("stat", "lstat", "access", "readlink"):
    setattr(os, name, watched(getattr(os, name)))
sys.addaudithook(lambda event, given: event in ("open", "os.scandir", "os.listdir") and watch(given[0]))
from dagcheck.cli import main
main()
"""


@pytest.fixture
def check(dagcheck):
    def run(*arguments, env=None, **options):
        done = dagcheck(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1", **(env or {})}, **options)
        said = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
        return (done.returncode, done.stdout, said), "dagcheck.rules" not in done.stderr

    return run


def keeping_its_time(path, text):
    status = path.stat()
    path.write_text(text)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("arguments", [[], ["-v", "dags/a.py", "scripts/report.py"]])
def test_the_first_run_is_repeated(arguments, write, check):
    write(PROJECT)
    outcome, is_replayed = check(*arguments)
    assert not is_replayed
    assert check(*arguments) == (outcome, True)


CHANGES = {
    "helper": lambda root: keeping_its_time(root / "dags/helper.py", "import time; time.sleep(1)\n"),
    "data": lambda root: keeping_its_time(root / "dags/name.json", '"b"'),
    "new file": lambda root: shutil.copy(root / "dags/b.py", root / "dags/c.py"),
    "deletion": lambda root: (root / "dags/b.py").unlink(),
    "missing module": lambda root: (root / "dags/lost.py").write_text("import time; time.sleep(1)"),
    "settings": lambda root: (root / "dagcheck.toml").write_text("ignore = ['DAG102']"),
    "ignore file": lambda root: (root / "dags/.airflowignore").write_text("b.py"),
    "baseline": lambda root: (root / ".dagcheck-baseline.jsonl").write_text("nonsense"),
    "borrower": lambda root: keeping_its_time(root / "scripts/report.py", "from b import pandas\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_not_after_a_change(change, write, check):
    root = write(PROJECT)
    before, _ = check()
    CHANGES[change](root)
    assert before != check()[0] == check("--no-cache")[0]


def test_not_after_a_change_to_what_only_a_worker_has_read(write, check):
    root = write(PROJECT | MANY)
    before, _ = check()
    CHANGES["data"](root)
    assert before != check()[0] == check("--no-cache")[0]


SAVES_MEANWHILE = """
import pathlib
from dagcheck.analysis import batches
from dagcheck.cli import main
make_all = batches.make_all
batches.make_all = lambda *given: (list(make_all(*given)), pathlib.Path("dags/name.json").write_text('"b"'))[0]
main()
"""


def test_not_after_a_change_during_the_run(write, check):
    root = write(PROJECT | MANY)
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    first = subprocess.run([sys.executable, "-c", SAVES_MEANWHILE], cwd=root, env=environment, capture_output=True)
    assert first.stdout
    assert first.stdout.decode() != check()[0][1] == check("--no-cache")[0][1]


def test_not_after_a_file_has_left_an_archive(write, check):
    root = write(PROJECT)
    for name in ("first.py", "second.py"):
        with zipfile.ZipFile(root / "dags/jobs.zip", "w") as archive:
            archive.writestr(name, PROJECT["dags/b.py"])
        outcome, _ = check()
        assert name in outcome[1]
    assert outcome == check("--no-cache")[0]


def test_not_after_a_library_is_upgraded(write, check):
    site = (
        write({f"project/{name}": text for name, text in PROJECT.items()} | {"site/croniter-5.0.dist-info/RECORD": ""})
        / "site"
    )
    options = {"cwd": site.parent / "project", "env": {"PYTHONPATH": str(site)}}
    assert [check(**options)[1] for _ in range(2)] == [False, True]
    (site / "croniter-5.0.dist-info").rename(site / "croniter-6.0.dist-info")
    assert not check(**options)[1]


def test_not_in_another_way(write, check):
    write(PROJECT)
    outputs = [check(), check(env={"FORCE_COLOR": "1", "NO_COLOR": ""}), check("--format", "json")]
    assert len({outcome[1] for outcome, _ in outputs}) == 3


@pytest.mark.skipif(not os.path.exists("/dev/stdin"), reason="needs a name for standard input")
def test_not_with_a_baseline_from_a_pipe(write, check, dagcheck):
    root = write(PROJECT)
    dagcheck("--write-baseline", "--baseline", "all")
    everything = (root / "all").read_text()
    for text, status in ((everything, 0), (everything.splitlines()[0], 1)):
        assert check("--baseline", "/dev/stdin", input=text)[0][0] == status


@pytest.mark.parametrize("arguments", [[], ["--format", "sarif", "-v", "dags", "README.md", "scripts/report.py"]])
def test_every_look_at_the_disk_is_noted(arguments, write, dagcheck):
    root = write(PROJECT | {"requirements.txt": "apache-airflow==2.11.0", "Dockerfile": "COPY dags /opt/airflow/dags"})
    shutil.copytree(EXAMPLES, root, dirs_exist_ok=True)
    dagcheck("--write-baseline", "--no-cache", "--select", "DAG102")
    done = subprocess.run([sys.executable, "-c", WATCH, *arguments], cwd=root, capture_output=True, text=True)
    assert done.stdout
    lookers = {line.split()[1] for line in done.stderr.splitlines() if line.startswith("LOOK dagcheck")}
    # These look only at the cache, the process, argparse's translations, git itself, and the pages of the rules.
    elsewhere = ("cache", "cli.head_start", "forking", "cli.options", "project.git", "report.pages")
    assert lookers - {f"dagcheck.{name}" for name in elsewhere} == {"dagcheck.project.disk"}
