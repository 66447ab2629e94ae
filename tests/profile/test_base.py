"""Comparing the working tree with a commit."""

import random
import subprocess

import pytest

from dagcheck.profile import rounds
from dagcheck.profile.results import Options
from dagcheck.profile.worker.protocol import empty_parse


class NoisyWorker:
    """Its parses vary by a fifth, and one in ten is up to three times as slow."""

    def __init__(self, seconds, chance):
        self.seconds, self.chance, self.asked = seconds, chance, []

    def ask(self, path):
        self.asked.append(path)

    def answer(self):
        path = self.asked.pop()
        noise = self.chance.uniform(0.9, 1.1) * (self.chance.uniform(1, 3) if self.chance.random() < 0.1 else 1)
        return {**empty_parse(path), "unqueued_seconds": self.seconds[path] * noise}


@pytest.mark.parametrize("factor", [1, 1.5])
def test_noise_neither_fails_a_budget_nor_hides_a_slowdown(factor):
    options = Options(*[None] * len(Options._fields))._replace(jobs=2, repeats=3, slowdown=0.2)
    before = {str(number): 0.1 for number in range(10)}
    for seed in range(40):
        chance = random.Random(seed)
        versions = (
            rounds.Version(NoisyWorker(times, chance), times) for times in (before, before | {"0": 0.1 * factor})
        )
        changes = rounds.alternate([rounds.Pair(*versions)], options, lambda steps: None)
        assert [path for path, change in changes.items() if change.is_over_budget] == ["0"] * (factor > 1)


def git(project, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
    return subprocess.run(command, cwd=project.root, check=True, capture_output=True, text=True).stdout


def test_a_commit_and_the_working_tree_are_measured_in_one_run(one_airflow, new_project, dag_file):
    project = new_project(
        one_airflow,
        {
            ".gitignore": "built/\n",
            "built/manifest": "",
            "src/library.py": "import time\ntime.sleep(0.1)",
            "dags/slower.py": dag_file("import library"),
            "dags/same.py": dag_file("open('built/manifest')"),
            "dags/removed.py": dag_file(),
            "dags/mended.py": dag_file("1 / 0"),
        },
    )
    for command in ("init", "add .", "commit -m first"):
        git(project, *command.split())
    (project.root / "dags/removed.py").unlink()
    project.write({"src/library.py": "import time\ntime.sleep(0.15)", "dags/mended.py": dag_file()})
    project.write({"dags/new.py": dag_file()})
    status = git(project, "status", "--porcelain")

    # With the working tree on the path, as after an editable install.
    result = project.profile("--base", "HEAD", "--budget", "+20%", env={"PYTHONPATH": str(project.root / "src")})
    files = result.data["comparison"]["files"]
    assert sorted(files) == [f"dags/{name}.py" for name in ("new", "removed", "same", "slower")]
    assert [path for path, change in files.items() if change["over_budget"]] == ["dags/slower.py"]
    assert (files["dags/new.py"]["base_seconds"], files["dags/removed.py"]["seconds"]) == (0, 0)
    assert (result.status, result.files["slower"]["over_budget"]) == (1, True)
    assert git(project, "status", "--porcelain") == status

    done = project.run("dags/same.py", "dags/new.py", "dags/mended.py", "--base", "HEAD", "--budget", "+20%")
    assert done.returncode == 0
    assert "Not compared, as they do not load in HEAD: dags/mended.py" in done.stdout
