"""Finding the user's Airflow, and saying why a profile could not run."""

import ast
import os
import sys
import venv
from pathlib import Path

import pytest

from dagcheck.profile import runner
from dagcheck.profile.interpreter import find_interpreter


@pytest.fixture(scope="module")
def bare_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return folder


def test_the_default_is_the_active_environment(one_airflow, monkeypatch, tmp_path):
    monkeypatch.setenv("VIRTUAL_ENV", str(one_airflow.parent.parent))
    assert find_interpreter(None, tmp_path).path == str(one_airflow)


def test_a_hook_environment_is_passed_over_for_the_users(one_airflow, bare_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("VIRTUAL_ENV", str(bare_environment))
    monkeypatch.setenv("PATH", os.pathsep.join([str(bare_environment / "bin"), str(one_airflow.parent)]))
    assert find_interpreter(None, tmp_path).path == str(one_airflow)


def test_no_airflow_is_said_plainly(bare_environment, new_project, dag_file):
    done = new_project(bare_environment, {"dags/a.py": dag_file()}).run()
    assert done.returncode == 2
    assert "Airflow is not installed" in done.stderr and "--python" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "files", "cause"),
    [
        (["--python", "no-such-python"], {}, "no-such-python is not a program"),
        (["--python", "true"], {}, "is not a working Python"),
        (["--variables", "absent.json"], {}, "cannot read absent.json"),
        (["--variables", "v.json"], {"v.json": "{"}, "v.json is not JSON"),
        (["--variables", "v.json"], {"v.json": "[]"}, "must hold one JSON object"),
        (["--timeout", "nan"], {}, "must be above zero"),
        (["-n", "0"], {}, "must be above zero"),
        (["--budget", "+20%"], {}, "needs a commit to compare with"),
        (["--budget", "quick"], {}, "give seconds"),
        (["--base", "main"], {}, "not in a git repository"),
        (["dags/absent.py"], {}, "absent.py"),
        (["--no-history", "--skip-unchanged"], {}, "--no-history cannot go with"),
        ([], {"dags/a.py": ""}, "no DAG file"),
        ([], {".dagcheck_history/timings.sqlite": "damaged " * 50}, "timing history"),
        ([], {"config/airflow_local_settings.py": "1 / 0"}, "ZeroDivisionError"),
    ],
)
def test_bad_input_names_its_cause(one_airflow, new_project, dag_file, arguments, files, cause):
    done = new_project(one_airflow, {"dags/a.py": dag_file(), **files}).run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def test_the_worker_is_python_39_and_imports_only_the_standard_library():
    imported = set()
    for path in Path(runner.WORKER).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add(node.module)
    assert imported
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names
