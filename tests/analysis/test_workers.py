"""Work that is shared among processes, whether they are forked or spawned."""

import os
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress

import pytest

from dagcheck.analysis import workers
from dagcheck.errors import UsageError

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture(params=sorted({workers.START_METHOD, "spawn"}), autouse=True)
def method(request, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", request.param)
    return request.param


def test_each_item_is_done_once_though_the_queue_grows():
    queue, added = deque(range(50)), list(range(50, 60))
    with workers.crew(3, []) as crew:
        for _ in crew.deal(list.extend, queue, 4):
            queue += added[-1:]
            del added[-1:]
        shares = crew.ask_all(list.copy)
    assert all(shares)
    assert sorted(item for share in shares for item in share) == list(range(60))


def test_each_process_begins_with_its_own_share_and_then_helps():
    with workers.crew(3, []) as crew:
        list(crew.share_out(list.extend, [range(40), [40], []]))
        shares = crew.ask_all(list.copy)
    assert [share[0] for share in shares] == [0, 40, 39]
    assert sorted(item for share in shares for item in share) == list(range(41))


def test_a_result_larger_than_a_pipe_holds():
    with workers.crew(2, 1 << 20) as crew:
        assert crew.ask_all(bytes) == [bytes(1 << 20)] * 2


def test_a_fault_comes_back_with_its_traceback():
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*ValueError"), workers.crew(2, "x") as crew:
        crew.ask_all(int)


def test_an_error_of_the_system_stays_one(tmp_path):
    with pytest.raises(FileNotFoundError), workers.crew(2, tmp_path / "missing") as crew:
        crew.ask_all(os.stat)


def test_a_death_ends_the_run():
    with pytest.raises(UsageError, match="was killed"), workers.crew(3, 1) as crew:
        crew.ask_all(os._exit)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_workers_end_with_a_killed_parent(method):
    program = f"""
import os, dagcheck.analysis.workers as workers
workers.START_METHOD = {method!r}
with workers.crew(3, "") as crew:
    crew.ask_all(len)
    os.kill(os.getpid(), {int(signal.SIGKILL)})
"""
    # The output ends only when every process that shares it has.
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGKILL


@pytest.mark.skipif(sys.platform == "win32", reason="it has no process groups")
def test_ctrl_c_does_not_wait_for_the_work_at_hand(method):
    program = f"""
import signal, time, dagcheck.analysis.workers as workers
workers.START_METHOD = {method!r}
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with workers.crew(3, 3600) as crew:
        print(crew.ask_all(str), flush=True)
        crew.ask_all(time.sleep)
except KeyboardInterrupt:
    pass
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", program], **pipes, start_new_session=True) as run:
        try:
            assert b"3600" in run.stdout.readline()
            time.sleep(0.1)  # for the work to be handed out
            os.killpg(run.pid, signal.SIGINT)
            assert run.communicate(timeout=60)[0] == b""
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
