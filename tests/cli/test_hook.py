"""Real commits, with the hook as real pre-commit installs it from this repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
SHIPPED = ("src", "rules", "pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")


class Repository:
    def __init__(self, root, home):
        self.root = root
        identity = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self.environment.update(identity, GIT_CONFIG_GLOBAL=os.devnull, PRE_COMMIT_HOME=str(home))
        self.run("git", "init")

    def run(self, *command, check=True):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(command, cwd=self.root, env=self.environment, **options)
        assert not (check and done.returncode), done.stdout
        return done

    def commit(self, *flags):
        self.run("git", "add", "--all")
        return self.run("git", "commit", "--message", "Change", *flags, check=False)


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    """The working tree as a hook repository, since pre-commit sees only what is committed; and its home."""
    root, home = tmp_path_factory.mktemp("hooks"), tmp_path_factory.mktemp("pre-commit")
    for name in SHIPPED:
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(REPOSITORY / name, root / name)
    repository = Repository(root, home)
    repository.commit()
    revision = repository.run("git", "rev-parse", "HEAD").stdout.strip()
    return f"repos:\n- repo: {root}\n  rev: '{revision}'\n  hooks:\n  - id: dagcheck\n", home


@pytest.fixture
def project(hooks, write, code):
    """A project with the hook installed. It has an old error, in old.py."""
    config, home = hooks
    files = {
        ".pre-commit-config.yaml": config,
        "dags/a.py": code.dag("a", "import shared"),
        "dags/shared.py": "",
        "dags/old.py": code.dag("old", code.error),
        "bin/tool.py": "",
    }
    repository = Repository(write(files), home)
    repository.commit()
    repository.run(sys.executable, "-m", "pre_commit", "install")
    return repository


def test_a_bad_dag_is_stopped_until_it_is_mended(project, write, code):
    write({"dags/b.py": code.dag("b", code.warning)})
    done = project.commit()
    assert done.returncode == 1
    assert "heavy-import" in done.stdout
    write({"dags/b.py": code.dag("b")})
    assert project.commit().returncode == 0
    assert project.run("git", "status", "--porcelain").stdout == ""
    assert ".dagcheck_cache" not in project.run("git", "ls-files").stdout


def test_a_cost_added_only_to_a_shared_module_is_stopped(project, write, code):
    write({"dags/shared.py": code.error})
    done = project.commit()
    assert done.returncode == 1
    assert "dags/shared.py:2" in done.stdout
    assert "dags/a.py" in done.stdout


def test_notes_are_shown_though_the_commit_passes(project, write, code):
    write({"dags/b.py": code.note})
    done = project.commit()
    assert done.returncode == 0
    assert "missing-execution-timeout" in done.stdout


@pytest.mark.parametrize("name", ["bin/tool.py", "README.md", "compose.yaml", "tests/test_a.py"])
def test_unrelated_changes_pass_quietly(project, write, code, name):
    write({name: code.dag("test") if name.startswith("tests") else "# changed"})
    done = project.commit()
    assert done.returncode == 0
    assert "DAG" not in done.stdout


def test_a_deletion_that_loses_a_dag_is_stopped(project, write):
    definition = "from airflow.decorators import dag\n@dag(schedule=None)\ndef lost(): pass\n"
    write({"dags/flows.py": definition, "dags/entry.py": "# An Airflow DAG\nimport flows\nflows.lost()"})
    assert project.commit().returncode == 0
    project.run("git", "rm", "bin/tool.py")
    assert project.commit().returncode == 0
    project.run("git", "rm", "dags/entry.py")
    done = project.commit()
    assert done.returncode == 1
    assert "undiscovered-dag" in done.stdout


@pytest.mark.parametrize("how", [["rm", "dags/shared.py"], ["mv", "dags/shared.py", "dags/common.py"]])
def test_a_module_that_an_untouched_dag_needs_cannot_be_taken_away(project, how):
    project.run("git", *how)
    done = project.commit()
    assert done.returncode == 1
    assert "unresolved-import" in done.stdout
    assert "old.py" not in done.stdout


def test_a_file_of_any_kind_that_a_dag_reads_is_checked(project, write, code):
    top = "import pathlib, time\nif (pathlib.Path(__file__).parent / 'mode.txt').read_text() == 'slow': time.sleep(1)"
    write({"dags/b.py": code.dag("b", top), "dags/mode.txt": "quick"})
    assert project.commit().returncode == 0
    write({"dags/mode.txt": "slow"})
    done = project.run("git", "commit", "--all", "--message", "Change", check=False)
    assert done.returncode == 1
    assert "dags/b.py" in done.stdout


def test_uncovering_a_file_in_airflowignore_is_checked(project, write):
    write({"dags/.airflowignore": "old.py"})
    assert project.commit().returncode == 0
    write({"dags/.airflowignore": ""})
    assert "dags/old.py" in project.commit().stdout


def test_the_profile_hook_runs_in_the_named_airflow(project, write, hooks, code, airflow):
    config = f"{hooks[0]}  - id: dagcheck-profile\n    args: [--python, '{airflow[1]}']\n"
    write({".pre-commit-config.yaml": config, "dags/b.py": code.dag("b", "import not_installed")})
    done = project.commit()
    assert done.returncode == 1
    assert "No module named 'not_installed'" in " ".join(done.stdout.split())
