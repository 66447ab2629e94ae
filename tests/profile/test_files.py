"""Under the guard no real file changes, and a DAG that writes one still loads and reads it back."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from dagcheck.profile.worker import kernel

IMPORTS = (
    "import ctypes, io, logging, os, shelve, shutil, sqlite3, subprocess, sys, tempfile\nfrom pathlib import Path\n"
)
CARRY_ON = {
    "writes": "Path('data/kept').write_text('new'); assert open('data/kept').read() == 'new'",
    "starts_afresh": "assert not os.path.exists('data/once'); open('data/once', 'x').close()",
    "logs": "os.makedirs('logs/x'); logging.FileHandler('logs/x/a.log'); assert os.listdir('logs/x') == ['a.log']",
    "deletes": "shutil.rmtree('data'); assert not os.path.exists('data/kept')",
    "moves": "shutil.move('data', tempfile.mkdtemp()); os.rename('dags', 'elsewhere')",
    "truncates": "os.truncate('data/kept', 0); os.open('data/app.db', os.O_RDONLY | os.O_TRUNC)",
    "chmods": "os.chmod('data', 0o700); os.fchmod(os.open('data/kept', os.O_RDONLY), 0); os.utime('data/kept', (1, 1))",
    "links": "t = tempfile.mkdtemp()\nos.link('data/kept', t + '/a')\n"
    "os.symlink(os.path.abspath('data/kept'), t + '/b')\n"
    "for name in 'ab': Path(t, name).write_text('new')",
    "by_folder": "os.unlink('kept', dir_fd=os.open('data', os.O_RDONLY))",
    "generates": "Path('dags/generated.py').write_text('X = 1'); import generated",
    "shelves": "with shelve.open('data/shelf') as s: s['a'] = 1\nassert shelve.open('data/shelf')['a'] == 1",
    "sqlite": "with sqlite3.connect('data/app.db') as db: db.execute('insert into t select x + 1 from t')\n"
    "assert sqlite3.connect('file:data/app.db?mode=rw', uri=True).execute('select sum(x) from t').fetchone() == (3,)",
    "connection": "sqlite3.Connection('data/app.db').execute('drop table t')",
    "sqlalchemy": "import sqlalchemy\n"
    "with sqlalchemy.create_engine('sqlite:///data/app.db').begin() as db: db.exec_driver_sql('drop table t')",
    "shell": "os.system('rm -r data'); subprocess.run(['rm', '-r', 'data'])",
    "reads_plugins_file": "assert Path('data/from_plugin').read_text() == 'x'",
}
STOPPED = {
    "raw": "io.FileIO('data/kept', 'w')",
    "attaches": "sqlite3.connect(':memory:').executescript(\"attach 'data/app.db' as a; drop table a.t\")",
    "signals": "os.kill(int(os.environ['BYSTANDER']), 9)",
}
NATIVE = {
    "native": "c = ctypes.CDLL(None, use_errno=True)\n"
    "c.chmod(b'data/kept', 0); c.utime(b'data/kept', None); c.truncate(b'data/kept', 0); c.rename(b'data', b'x')\n"
    "c.creat(b'data/kept', 0); c.mkdir(b'data/x', 0)\n"
    "if c.unlink(b'data/kept'): raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))",
    "library_process": "import tidies",
}


def state(folder):
    paths = [path for path in folder.rglob("*") if ".dagcheck" not in str(path)]
    return {p: (p.lstat().st_mode, p.lstat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


@pytest.mark.parametrize("level", ["kernel", "python"])
def test_no_real_file_changes(one_airflow, new_project, dag_file, tmp_path, level):
    asks = f"import runpy; exit(not runpy.run_path({kernel.__file__!r})['restrict']({str(tmp_path)!r}).file_changes)"
    if level == "python":
        (tmp_path / "sitecustomize.py").write_text("import platform\nplatform.machine = lambda: 'unknown'")
    elif subprocess.run([sys.executable, "-c", asks]).returncode:
        pytest.skip("this system has no Landlock")
    (tmp_path / "tidies.py").write_text("import subprocess\nsubprocess.getoutput('chmod 0 data/kept; rm -rf data')")
    sources = CARRY_ON | STOPPED | (NATIVE if level == "kernel" else {})
    files = {f"dags/{name}.py": dag_file(IMPORTS + code) for name, code in sources.items()}
    plugin = "import os\nos.remove('data/old')\nwith open('data/from_plugin', 'w') as f: f.write('x')"
    project = new_project(one_airflow, {**files, "data/kept": "precious", "data/old": "", "plugins/eager.py": plugin})
    with closing(sqlite3.connect(project.root / "data/app.db")) as database:
        database.executescript("create table t(x); insert into t values (1)")
    before = state(project.root)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        result = project.profile("-n", "2", env={"PYTHONPATH": str(tmp_path), "BYSTANDER": str(bystander.pid)})
        assert bystander.poll() is None

    assert state(project.root) == before
    assert result.data["profile"]["file_guard"] == level
    for name in sources:
        file = result.files[name]
        assert file["status"] == ("stopped" if name in (*STOPPED, "native") else "ok"), file
    assert result.files["writes"]["changed_files"] == ["data/kept"]


def test_guarded_operations_give_what_real_ones_do(tmp_path):
    folder, scratch = tmp_path / "real", tmp_path / "scratch"
    scratch.mkdir()
    for seed in range(60):
        root = folder / str(seed)
        (root / "folder/deep").mkdir(parents=True)
        (root / "empty").mkdir()
        for name in ("file", "folder/file", "folder/deep/file"):
            (root / name).write_text(name)
        (root / "link").symlink_to("folder/file")
        (root / "to_folder").symlink_to("folder")
    before = state(folder)
    command = [sys.executable, Path(__file__).with_name("random_file_operations.py"), folder]
    guarded = subprocess.check_output([*command, scratch], text=True)
    assert state(folder) == before
    assert guarded.splitlines() == subprocess.check_output(command, text=True).splitlines()
