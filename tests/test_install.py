"""dagcheck works once installed away from the checkout, from a wheel and from a git URL."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_check_and_explain(source, tmp_path):
    if source == "wheel":
        run(*UV, "build", "--wheel", "--out-dir", tmp_path, REPOSITORY)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        requirement = f"git+{REPOSITORY.as_uri()}"
    run(*UV, "venv", "--python", sys.executable, tmp_path / "env")
    run(*UV, "pip", "install", "--python", tmp_path / "env", requirement)
    command = tmp_path / "env/bin/dagcheck"
    project = shutil.copytree(REPOSITORY / "examples", tmp_path / "project")

    assert "Jinja" in run(command, "explain", "parse-time-variable", cwd=project)
    done = subprocess.run([command, "--format", "concise"], cwd=project, capture_output=True, text=True)
    assert done.returncode == 1
    assert "DAG209" in done.stdout
