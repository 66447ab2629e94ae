"""Work grows no faster than the project. It is counted in lines of dagcheck's own code that run."""

import runpy
import sys
import threading
from pathlib import Path

import pytest

import dagcheck
from dagcheck.analysis import Analyser, baseline, select, workers
from dagcheck.analysis.checker import Checker
from dagcheck.project.load import load_project
from dagcheck.project.tree import Disk, Edited
from dagcheck.rules import RULES

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/shapes.py"))
SHAPES = {shape.__name__: shape for shape in BENCHMARK["SHAPES"]}
SIZES = 40, 80, 160  # past every size below which the evaluator takes a plainer way


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setattr(workers, "processes_for", lambda files: 0)


def lines_run(work):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace if event != "call" or frame.f_code.co_filename.startswith(dagcheck.__path__[0]) else None

    usual = sys.gettrace()
    threading.settrace(trace)
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(usual)
        threading.settrace(usual)
    return count


def analyser(root):
    return Analyser(load_project(root, rules=RULES))


@pytest.fixture
def growth(tmp_path):
    """How much more the second doubling of a project adds than the first: 2 if it is linear, 4 if quadratic."""

    def measure(shape, prepare):
        counts = []
        for size in (5, *SIZES):  # the first loads whatever is loaded only once
            BENCHMARK["generate"](root := tmp_path / str(size), SHAPES[shape], size)
            counts.append(lines_run(prepare(root)))
        return (counts[3] - counts[2]) / (counts[2] - counts[1])

    return measure


# A first check runs each file's imports, as Airflow does, and `shared_package` has quadratically many.
@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "shared_package"])
def test_a_first_check(growth, shape):
    assert growth(shape, lambda root: analyser(root).run) < 2.15


@pytest.mark.parametrize("shape", ["files", "shared_package", "lookups"])
def test_an_unchanged_check_with_a_baseline_and_a_named_file(growth, shape):
    def prepare(root):
        baseline.write(analyser(root).run(), root / "accepted", None)

        def work():
            report = analyser(root).run()
            baseline.apply(report, root / "accepted")
            select(report, ["dags/lib/m0.py", "dags/shared.py", "dags/one.py"])

        return work

    assert growth(shape, prepare) < 2.15


def test_an_edit_in_the_editor(growth):
    def prepare(root):
        (kept := analyser(root)).run()
        return lambda: kept.run({"dags/d0.py": (root / "dags/d0.py").read_bytes() + b"\n"})

    assert growth("shared_package", prepare) < 2.15


def test_the_cache_holds_a_shared_package_once(tmp_path):
    sizes = []
    for size in SIZES:
        BENCHMARK["generate"](root := tmp_path / str(size), SHAPES["shared_package"], size)
        analyser(root).run()
        sizes.append(sum(path.stat().st_size for path in root.glob(".dagcheck_cache/check-*")))
    assert sizes[2] - sizes[1] < 2.15 * (sizes[1] - sizes[0])


@pytest.fixture
def evaluated(monkeypatch):
    paths, evaluate = [], Checker.evaluate
    monkeypatch.setattr(
        Checker, "evaluate", lambda self, world, path: paths.append(path) or evaluate(self, world, path)
    )
    return paths


def test_only_files_that_may_make_a_dag_are_evaluated(write, evaluated):
    lost = "from flows import make\nflow = make()"
    files = {"dags/flows.py": "from airflow import DAG\ndef make(): return DAG('a')", "dags/lost.py": lost}
    root = write({**files, "dags/tool.py": "import os, later\nfrom json import loads\nlater.run()"})
    assert "undiscovered-dag" in {finding.rule for finding in analyser(root).run().findings}
    assert sorted(evaluated) == sorted(files)
    write({"plugins/later.py": "", "dags/later.py": ""})
    analyser(root).run()
    assert "dags/tool.py" in evaluated


def test_another_version_of_a_project_is_evaluated_only_where_it_differs(tmp_path, evaluated):
    BENCHMARK["generate"](tmp_path, SHAPES["files"], 3)
    analyser(tmp_path).run()
    path = "dags/team_0/job_0.py"
    earlier = (tmp_path / path).read_bytes()
    (tmp_path / path).write_bytes(earlier.replace(b"job_0", b"renamed"))
    evaluated.clear()
    (now := analyser(tmp_path)).run()
    before = now.at(load_project(tmp_path, rules=RULES, source=Edited(Disk(tmp_path), {path: earlier}))).run()
    assert sorted(dag.dag_id for dag in before.dags) == ["job_0", "job_1", "job_2"]
    assert evaluated == [path]
