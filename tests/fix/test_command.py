"""`--fix`, `--unsafe-fixes` and `--diff`, as a user runs them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from dagcheck.cli import main
from dagcheck.fix import fixer
from dagcheck.project.saving import save

DAG = """\
import pandas as pd
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator


def count():
    return pd.NA


with DAG("%s", schedule=None):
    BashOperator(task_id="run", bash_command=Variable.get("command", "run"))
"""
MOVED, TEMPLATE = "    import pandas as pd\n", "{{ var.value.get('command', 'run') }}"


@pytest.fixture
def sales(write):
    return write({"dags/sales.py": DAG % "sales"}) / "dags/sales.py"


def marks(dagcheck):
    findings = json.loads(dagcheck("--format", "json", "--select", "DAG1").stdout)["findings"]
    return {finding["code"]: finding["fix"] for finding in findings}


def test_fix_applies_the_safe_fixes_and_reports_the_rest(dagcheck, sales):
    done = dagcheck("--fix")
    assert MOVED in sales.read_text() and TEMPLATE not in sales.read_text()
    assert (done.returncode, done.stderr) == (1, "dagcheck: fixed 1 finding in 1 file\n")
    assert "DAG101" not in done.stdout and "--unsafe-fixes" in done.stdout
    assert TEMPLATE.replace("run", "<default>") in done.stdout
    assert dagcheck("--fix", "--unsafe-fixes").returncode == 0
    written = sales.stat().st_mtime_ns
    assert TEMPLATE in sales.read_text()
    assert dagcheck("--fix", "--unsafe-fixes").stderr == "" and sales.stat().st_mtime_ns == written


@pytest.mark.parametrize("name", ["sales.py", 'é "a"\n\x1b\\.py'])
def test_git_applies_the_diff_to_give_what_fix_gives(name, dagcheck, sales, tmp_path, capfdbinary, monkeypatch):
    sales = sales.rename(sales.with_name(name))
    sales.write_bytes(before := sales.read_bytes().replace(b"\n", b"\r\n").rstrip())
    monkeypatch.chdir(tmp_path)
    assert main(["--diff", "--unsafe-fixes"]) == 1 and sales.read_bytes() == before
    subprocess.run(["git", "apply"], input=capfdbinary.readouterr().out, check=True)
    patched = sales.read_bytes()
    assert dagcheck("--diff", "--unsafe-fixes").returncode == 0
    sales.write_bytes(before)
    dagcheck("--fix", "--unsafe-fixes")
    assert sales.read_bytes() == patched != before


def test_help_does_not_repeat_a_default_that_is_a_credential_elsewhere(dagcheck, sales):
    connection = 'from airflow.models import Connection\nConnection(conn_id="db", password="k9Tq2vLx7Rw4")\n'
    sales.write_text(sales.read_text().replace('"run"))', '"k9Tq2vLx7Rw4"))') + connection)
    for flags in (["--diff", "--unsafe-fixes"], ["--format", "json"]):
        shown = dagcheck(*flags).stdout
        assert "var.value" in shown and "k9Tq2vLx7Rw4" not in shown


def test_no_credential_shows_in_a_diff_or_in_help(dagcheck, sales):
    sales.write_text(sales.read_text().replace('"run"))', '"db://me:hunter2@host"))') + 'password = "swordfish"\n')
    for flags in (["--diff", "--unsafe-fixes"], []):
        shown = dagcheck(*flags).stdout
        assert "var.value" in shown and "hunter2" not in shown and "swordfish" not in shown


def test_only_what_is_named_selected_and_not_accepted_is_fixed(dagcheck, write):
    suppressed = (DAG % "c").replace("as pd", "as pd  # dagcheck: ignore[heavy-import]")
    root = write({"dags/old.py": DAG % "old"})
    dagcheck("--write-baseline")
    write({"dags/a.py": DAG % "a", "dags/b.py": DAG % "b", "dags/c.py": suppressed})
    dagcheck("--fix", "--unsafe-fixes", "--ignore", "DAG102", "dags/a.py", "dags/c.py", "dags/old.py")
    assert [path.name for path in root.glob("dags/*.py") if MOVED in path.read_text()] == ["a.py"]
    assert TEMPLATE not in (root / "dags/a.py").read_text()


def test_a_buffer_is_fixed_to_standard_output(dagcheck, sales):
    done = dagcheck("--fix", "--stdin-filename", sales, input=DAG % "unsaved")
    assert done.stdout == (DAG % "unsaved").partition("\n")[2].replace("count():\n", f"count():\n{MOVED}\n")
    assert "DAG102" in done.stderr and sales.read_text() == DAG % "sales"
    assert dagcheck("--fix", "--stdin-filename", sales, input="def broken(:\n").stdout == "def broken(:\n"


def test_the_cached_marks_follow_files_that_the_analysis_does_not_read(dagcheck, sales, write):
    assert marks(dagcheck) == marks(dagcheck) == {"DAG101": "safe", "DAG102": "unsafe"}
    test = write({"tests/test_sales.py": "patch('sales.pd')"}) / "tests/test_sales.py"
    assert marks(dagcheck)["DAG101"] is None
    test.write_text("patch('sales.np')")
    assert marks(dagcheck)["DAG101"] == "safe"
    sales.write_text(sales.read_text() + "EMPTY = pd.NA\n")
    assert marks(dagcheck)["DAG101"] is None


def test_a_warm_check_loads_neither_libcst_nor_the_planners(dagcheck, sales):
    dagcheck()
    imports = dagcheck(env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "dagcheck.fix.marks" in imports and "libcst" not in imports and "dagcheck.fix.plans" not in imports


def test_the_mode_and_a_symlink_are_kept(dagcheck, sales, tmp_path):
    target = sales.rename(tmp_path / "target.py")
    target.chmod(0o751)
    sales.symlink_to(target)
    sales.with_name("again.py").symlink_to(target)
    assert dagcheck("--fix").returncode == 1
    assert sales.is_symlink() and MOVED in target.read_text() and target.stat().st_mode & 0o777 == 0o751


def test_a_read_only_file_is_an_error_and_the_others_are_fixed(dagcheck, sales, write):
    other = write({"dags/stock.py": DAG % "stock"}) / "dags/stock.py"
    sales.chmod(0o444)
    done = dagcheck("--fix")
    assert done.returncode == 2 and "sales.py was not fixed: it is read-only" in done.stderr
    assert sales.read_text() == DAG % "sales" and MOVED in other.read_text()


def test_a_file_that_changed_meanwhile_is_left_alone(sales):
    with pytest.raises(OSError, match="changed since it was read"):
        save(sales, b"new", expected=[b"what was read"])
    assert sales.read_text() == DAG % "sales" and list(sales.parent.iterdir()) == [sales]


def test_text_that_does_not_parse_is_never_written(sales, monkeypatch, capsys):
    monkeypatch.setattr(fixer, "rewrite", lambda content, edits: content + b"return\n")
    assert main(["--fix", str(sales)]) == 2
    assert "would not parse" in capsys.readouterr().err and sales.read_text() == DAG % "sales"


@pytest.mark.parametrize("flags", [["--unsafe-fixes"], ["--fix", "--write-baseline"], ["--diff", "--format", "json"]])
def test_flags_that_make_no_sense_together(dagcheck, sales, flags):
    done = dagcheck(*flags)
    assert done.returncode == 2 and flags[0] in done.stderr and sales.read_text() == DAG % "sales"


def test_the_example_project_loses_its_heavy_import(dagcheck, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    done = dagcheck("--fix", "--unsafe-fixes", "--format", "json")
    assert done.stderr == "dagcheck: fixed 1 finding in 1 file\n"
    assert sorted(finding["code"] for finding in json.loads(done.stdout)["findings"]) == ["DAG102", "DAG209", "DAG405"]
