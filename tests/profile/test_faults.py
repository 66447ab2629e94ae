"""One bad file gets its own row, the others finish, and nothing is left running."""

import os
import signal
import subprocess
import time

import pytest

FAULTS = {  # the code, the status, and words of the cause
    "raises": ("raise KeyError('missing')", "failed", "KeyError: 'missing'"),
    "syntax": ("def broken(:", "failed", "SyntaxError"),
    "no_module": ("import not_installed", "failed", "No module named 'not_installed'"),
    "exits": ("import sys; sys.exit(0)", "failed", "exited"),
    "interrupts": ("raise KeyboardInterrupt", "failed", "KeyboardInterrupt"),
    "vanishes": ("import os; os._exit(3)", "crashed", "exited with status 3"),
    "segfaults": ("import ctypes; ctypes.string_at(0)", "crashed", "Segmentation fault"),
    "reads_stdin": ("input()", "failed", "read standard input"),
    "hangs": ("import time; time.sleep(600)", "timeout", "timed out"),
    "hangs_natively": ("import ctypes; ctypes.PyDLL(None).sleep(600)", "timeout", "timed out"),
    "floods_for_ever": ("import time\nwhile True: print('x' * 100_000); time.sleep(0.01)", "timeout", "timed out"),
    "cycle": (
        "from airflow.operators.bash import BashOperator as Bash\n"
        "with DAG('cycle'): a, b = (Bash(task_id=name, bash_command='true') for name in 'ab'); a >> b >> a",
        "failed",
        "Cycle",
    ),
}
SURVIVORS = {
    "floods": "print('x' * 5_000_000)",
    "drains_stdin": "import sys; sys.stdin.read()",
    "closes_output": "import os; os.close(1); os.close(2)",
    "leaves_a_thread": "import threading; threading.Thread(target=threading.Event().wait).start()",
    "moves": "import os; os.chdir('/')",
}


@pytest.fixture(scope="module")
def faulty(airflow, new_project, dag_file):
    sources = {name: code for name, (code, *_) in FAULTS.items()} | SURVIVORS
    project = new_project(airflow[1], {f"dags/{name}.py": dag_file(code) for name, code in sources.items()})
    return project.profile("--timeout", "4", "--jobs", "5")


def test_each_fault_has_its_row_and_cause(faulty):
    for name, (_, status, cause) in FAULTS.items():
        assert faulty.files[name]["status"] == status, name
        assert cause in faulty.files[name]["error"], name
    for name in ("raises", "syntax", "exits", "segfaults", "reads_stdin", "hangs", "hangs_natively"):
        assert faulty.files[name]["at"] == {"path": f"dags/{name}.py", "line": 2}
    assert faulty.status == 1


def test_the_other_files_finish(faulty):
    for name in SURVIVORS:
        assert (faulty.files[name]["error"], len(faulty.files[name]["dags"])) == (None, 1), name
    assert faulty.files["floods"]["output_bytes"] > 1_000_000
    assert "xxxx" not in faulty.output


def test_a_call_that_hangs_is_charged_with_its_time_so_far(faulty):
    measured = faulty.measured("dags/hangs.py", "time.sleep")
    assert measured["status"] == "confirmed"
    assert measured["seconds"] > 1


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_dagcheck_leaves_no_process_and_the_history_whole(one_airflow, new_project, dag_file, stop, tmp_path):
    project = new_project(one_airflow, {"dags/quick.py": dag_file()})
    project.profile()
    history = project.root / ".dagcheck_history/timings.sqlite"
    before = history.read_bytes()
    code = """
        import os, pathlib, subprocess
        child = subprocess.Popen(["sleep", "600"])
        pathlib.Path("draft").write_text(f"{os.getppid()} {os.getpid()} {child.pid}")
        os.rename("draft", "pids")
        child.wait()
    """
    project.write({"dags/slow.py": dag_file(code)})

    process = project.start(
        "--live", "--reset-db", "--timeout", "600", env={"TMPDIR": str(tmp_path)}, start_new_session=True
    )
    wait_for((project.root / "pids").exists)
    os.killpg(process.pid, stop)  # as a terminal does
    _, stderr = process.communicate()

    pids = (project.root / "pids").read_text().split()
    if stop == signal.SIGINT:
        assert not is_running(pids[0])
        assert not list(tmp_path.glob("dagcheck-*"))
    wait_for(lambda: not any(map(is_running, pids)))
    assert process.returncode != 0
    assert "Traceback" not in stderr
    assert history.read_bytes() == before
