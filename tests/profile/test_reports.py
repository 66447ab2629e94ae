"""The reports for people."""

import contextlib
import os
import pty
import re

import pytest
from markdown_it import MarkdownIt

from dagcheck.profile.capacity import capacity
from dagcheck.profile.timing import Timing
from dagcheck.profile.worker.protocol import empty_parse
from dagcheck.project.types import Cluster

HOSTILE = "[bold]<img src=x> | `a` *b* [c](d) \x1b[2J"


@pytest.fixture(scope="module")
def project(one_airflow, new_project, dag_file):
    return new_project(
        one_airflow,
        {
            "dagcheck.toml": "[cluster]\nparse-interval = 60",
            "dags/common.py": "import time\ntime.sleep(0.4)",
            "dags/one.py": dag_file("import common, time\ntime.sleep(0.1)"),
            "dags/two.py": dag_file("import common\nfrom airflow.models import Variable\nVariable.get('region')"),
            "dags/odd|`name`.py": dag_file(f"raise ValueError({HOSTILE!r})"),
        },
    )


def test_text_ranks_the_files_then_the_causes(project):
    done = project.run("--budget", "0.3")
    files, parts, causes, blocked, processor, summary = done.stdout.split("\n\n")
    assert re.search(r"dags/one.py .*█.*\n +over the budget of 0.3 s", files)
    assert "failed at dags/odd|`name`.py:2: ValueError: [bold]<img src=x>" in files
    assert "\x1b" not in done.stdout
    assert re.search(r"dags/common.py:2 .* \d+% +DAG109 time.sleep", parts)
    assert "one parse every 60 s" in causes
    assert "DAG109 time.sleep\n      at dags/common.py:2, dags/one.py:3" in causes
    amount, unit, minutes = re.search(r"([\d.]+) (m?s) +\d+% +([\d.]+) min .* 2 +DAG109", causes).groups()
    assert float(minutes) == pytest.approx(float(amount) / (1000 if unit == "ms" else 1) * 24, abs=1)
    assert "1 Variable: region" in blocked and "--live" in blocked
    assert "With 1 file not measured, there is no verdict on the 60 s interval" in processor
    assert "1 failed" in summary and "2 timed, 1 not timed" in summary


def test_a_cost_that_has_a_fix_says_so(one_airflow, new_project, dag_file):
    files = {"dagcheck.toml": 'heavy-imports = ["slow"]', "site/slow.py": "import time\ntime.sleep(0.2)"}
    project = new_project(one_airflow, {**files, "dags/a.py": dag_file("import slow\ndef work():\n    slow.run()")})
    assert "fix: available with dagcheck --fix" in project.run(env={"PYTHONPATH": str(project.root / "site")}).stdout


def test_an_error_does_not_show_a_hardcoded_credential(one_airflow, new_project, dag_file):
    code = "from airflow.models import Connection\nint(Connection('db', password='k9Tq2vLx7Rw4').password)"
    shown = new_project(one_airflow, {"dags/a.py": dag_file(code)}).run().stdout
    assert "ValueError" in shown and "k9Tq2vLx7Rw4" not in shown


def test_markdown_keeps_the_users_text_as_text(project):
    html = MarkdownIt("commonmark").enable("table").render(project.run("--format", "markdown").stdout)
    assert "<td><code>dags/odd|`name`.py</code></td>" in html
    assert "[bold]&lt;img src=x&gt; | `a` *b* [c](d) \\x1b[2J</td>" in html


def test_a_terminal_gets_a_progress_bar(project):
    ours, theirs = pty.openpty()
    process = project.start(stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert "Parse time by file" in process.communicate()[0]
    assert b"Loading Airflow" in shown and b"100%" in shown


@pytest.mark.parametrize(
    ("times", "fits", "needed", "over_timeout"),
    [([10] * 6, True, 2, []), ([10] * 7, False, 3, []), ([31, 1], False, 2, ["0"])],
)
def test_whether_a_folder_fits_its_processor(times, fits, needed, over_timeout):
    timings = [Timing({**empty_parse(str(name)), "seconds": time}, [time]) for name, time in enumerate(times)]
    load = capacity("dags", timings, len(times), Cluster())
    assert (load.fits, load.processes_needed, load.over_timeout, load.is_partial) == (fits, needed, over_timeout, False)


@pytest.mark.parametrize(("seconds", "fits"), [(1, None), (31, False)])
def test_a_file_that_was_not_measured_never_counts_towards_fitting(seconds, fits):
    whole = Timing({**empty_parse("whole"), "seconds": seconds}, [seconds])
    stopped = Timing({**empty_parse("stopped"), "seconds": 0.5, "outcome": "stopped"}, [0.5])
    for timings in ([whole, stopped], [whole]):
        load = capacity("dags", timings, 2, Cluster())
        assert (load.fits, load.work_seconds, load.unmeasured_files) == (fits, seconds, 1)
