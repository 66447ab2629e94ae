"""The editor set-ups in the docs, with real editors where they are installed."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/editors.md").read_text(encoding="utf-8")
ENVIRONMENT = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
EXPECTED = [["dags/slow helper.py", 2, 5, "error"], ["dags/sales.py", 4, 5, "warning"], ["dags/sales.py", 5, 7, "note"]]


def snippet(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", PAGE)[1]


@pytest.fixture
def project(write):
    return write(
        {
            "dags/slow helper.py": "import time  # airflow dag\nx = time.sleep(1)\n",
            "dags/sales.py": """
                from airflow import DAG
                from airflow.models import Variable
                from airflow.operators.bash import BashOperator
                x = Variable.get('"a" 1: b:2:3: c')
                dag = DAG("sales", catchup=False)
                BashOperator(task_id="t", bash_command="true", dag=dag)
            """,
            ".dagcheck-vim/compiler/dagcheck.vim": snippet("vim"),
        }
    )


def run_editor(project, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    subprocess.run(command, cwd=project, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    return json.loads((project / "entries.json").read_text())


@pytest.mark.parametrize("editor", ["vim", "nvim"])
def test_vim_fills_its_quickfix_list(project, editor):
    entries = "map(getqflist(), {_, e -> [bufname(e.bufnr), e.lnum, e.col, e.type]})"
    steps = ["set rtp+=.dagcheck-vim", "compiler dagcheck", "silent make! --ignore DAG112"]
    steps += [f"call writefile([json_encode({entries})], 'entries.json')", "qa!"]
    listed = run_editor(project, editor, "-N", "-n", "-u", "NONE", "-i", "NONE", "-es", *(f"+{s}" for s in steps))
    assert listed == [[*place, level[0]] for *place, level in EXPECTED]


def test_emacs_reads_places_and_levels_with_no_set_up(project):
    program = """
        (with-current-buffer (compile "dagcheck --format concise --ignore DAG112")
          (while compilation-in-progress (accept-process-output nil 0.1))
          (require 'json)
          (goto-char (point-min))
          (let (entries)
            (while (ignore-errors (compilation-next-error 1))
              (let* ((found (get-text-property (point) 'compilation-message))
                     (place (compilation--message->loc found)))
                (push (vector (caar (compilation--loc->file-struct place))
                              (compilation--loc->line place)
                              (compilation--loc->col place)
                              (nth (compilation--message->type found) '("note" "warning" "error")))
                      entries)))
            (write-region (json-encode (vconcat (nreverse entries))) nil "entries.json")))
    """
    every_level = "(setq compilation-skip-threshold 0)"
    assert run_editor(project, "emacs", "-Q", "--batch", "--eval", every_level, "--eval", program) == EXPECTED


def test_the_problem_matcher_for_vs_code_reads_every_line(project, dagcheck):
    [task] = json.loads(snippet("json"))["tasks"]
    pattern = task["problemMatcher"]["pattern"]
    lines = dagcheck(*task["args"], "--ignore", "DAG112").stdout.splitlines()
    groups = [pattern[name] for name in ("file", "line", "column", "severity")]
    matched = [re.match(pattern["regexp"], line).group(*groups) for line in lines]
    assert [[path, int(line), int(column), level or "note"] for path, line, column, level in matched] == EXPECTED
