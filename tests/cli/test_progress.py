import os
import pty
import subprocess
import sys

PROGRAM = "from dagcheck.cli import console, main; console.PATIENCE = 0; main(['--no-cache'])"


def test_a_long_run_shows_progress_only_on_a_terminal_and_wipes_it(write, code):
    root = write({f"dags/{name}.py": code.dag(name) for name in "abc"})
    assert subprocess.run([sys.executable, "-c", PROGRAM], cwd=root, capture_output=True).stderr == b""
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=root, stdout=subprocess.DEVNULL, stderr=terminal)
    *shown, last = filter(None, os.read(screen, 4096).decode().split("\r"))
    os.close(screen), os.close(terminal)
    assert shown == ["dagcheck: checking 1 of 3 files", "dagcheck: checking 2 of 3 files"]
    assert last == " " * len(shown[-1])
