"""Fixtures that several test folders share."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from filelock import FileLock

REPOSITORY = Path(__file__).parent.parent
AIRFLOW_VERSIONS = ("2.11.2", "3.3.2")


def install_airflow(version):
    """The Python of an environment that holds this Airflow release, built on first use."""
    folder = REPOSITORY / ".airflows" / version
    folder.parent.mkdir(exist_ok=True)
    python = folder / "bin" / "python"
    with FileLock(f"{folder}.lock"):
        if not (folder / "ready").exists():
            uv = [sys.executable, "-m", "uv", "--quiet"]
            # Airflow 2.11 runs on Python 3.12 at the latest.
            base = sys.executable if sys.version_info < (3, 13) else "3.12"
            subprocess.run([*uv, "venv", "--clear", "--python", base, folder], check=True)
            install = ["pip", "install", "--compile-bytecode", "--python", python, f"apache-airflow=={version}"]
            subprocess.run([*uv, *install], check=True)
            (folder / "ready").touch()
    return python


@pytest.fixture(scope="session", params=AIRFLOW_VERSIONS)
def airflow(request):
    """Each real Airflow in turn, as its version ("2.11") and its Python."""
    return request.param.rpartition(".")[0], install_airflow(request.param)


@pytest.fixture
def write(tmp_path):
    """Write a {path: text or bytes} project under tmp_path, and return its root."""

    def write_files(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return tmp_path

    return write_files


@pytest.fixture
def dagcheck(tmp_path):
    """Run the command as a user would, in tmp_path unless `cwd` says otherwise."""

    def run(*arguments, cwd=tmp_path, env=None, **options):
        command = [sys.executable, "-m", "dagcheck", *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture
def ask_airflow(airflow, tmp_path):
    """Run code in a real Airflow, with `question` set, and return the `answer` that it sets."""

    def ask(code, question=None):
        start = "import json, sys\nquestion = json.load(sys.stdin)\n"
        end = "\nwith open('answer.json', 'w') as file: json.dump(answer, file)"
        result = subprocess.run(
            [airflow[1], "-W", "ignore", "-c", start + textwrap.dedent(code) + end],
            input=json.dumps(question),
            cwd=tmp_path,
            env={**os.environ, "AIRFLOW_HOME": str(tmp_path / "home")},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return json.loads((tmp_path / "answer.json").read_text())

    return ask
