import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dagcheck import __version__, cli

REPOSITORY = Path(__file__).parents[2]


def found(done):
    assert done.returncode in (0, 1), done.stderr
    return sorted((finding["path"], finding["rule"]) for finding in json.loads(done.stdout)["findings"])


@pytest.mark.parametrize(
    ("level", "flags", "status"),
    [
        ("error", ["--fail-on", "error"], 1),
        ("warning", [], 1),
        ("warning", ["--fail-on", "error"], 0),
        ("warning", ["--ignore", "DAG105,heavy-import"], 0),
        ("warning", ["--select", "DAG2"], 0),
        ("warning", ["--statistics"], 1),
        ("note", [], 0),
        ("note", ["--fail-on", "note", "--format", "sarif"], 1),
    ],
)
def test_exit_status(write, dagcheck, code, level, flags, status):
    write({"dags/a.py": code.note if level == "note" else code.dag("a", getattr(code, level))})
    done = dagcheck("check", *flags)
    assert (done.returncode, done.stderr) == (status, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dag"], "no such file or folder: dag; did you mean `dags`?"),
        (["explian"], "did you mean `explain`?"),
        (["\x1b[2J.py"], r"\x1b[2J.py"),
        (["--select", "heavy-imprt"], "did you mean `heavy-import`?"),
        (["--format", "xml"], "invalid choice"),
        (["--airflow-version", "latest"], "`latest` is not a version"),
        (["--baseline", "absent.jsonl"], "absent.jsonl"),
        (["-"], "needs --stdin-filename"),
        (["lib"], "no DAG file found in"),
        (["drafts/b.py"], "drafts/b.py makes a DAG but was not checked"),
    ],
)
def test_a_run_that_cannot_pass_says_why(write, dagcheck, code, arguments, message):
    write({"dags/a.py": code.dag("a"), "lib/x.py": "", "drafts/b.py": code.dag("b")})
    done = dagcheck(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_folder_with_no_dags_is_no_pass_and_is_left_as_it_was(write, dagcheck):
    root = write({"x.py": "print()"})
    done = dagcheck()
    assert done.returncode == 2
    assert "no DAG file found" in done.stderr
    assert os.listdir(root) == ["x.py"]


def test_unrelated_files_pass_quietly(write, dagcheck, code):
    factory = "from airflow import DAG\ndef make(name):\n    return DAG(name)\n"
    write({"dags/a.py": code.dag("a", code.error), "bin/x.py": code.error, "plugins/unused.py": factory})
    done = dagcheck("bin/x.py", "plugins/unused.py")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "bin/x.py was not checked" in dagcheck("bin/x.py", "--verbose").stderr
    assert found(dagcheck("bin/x.py", "--format", "json")) == []


def test_naming_an_ignored_dag_file_says_so(write, dagcheck, code):
    write({"dags/a.py": code.dag("a"), "dags/old.py": code.dag("b", code.error), "dags/.airflowignore": "old.py"})
    done = dagcheck("dags/old.py")
    assert (done.returncode, done.stdout) == (0, "")
    assert ".airflowignore hides it" in done.stderr


def test_naming_a_file_in_a_virtual_environment_says_so(write, dagcheck, code):
    write({"dags/a.py": code.dag("a"), "dags/env/pyvenv.cfg": "", "dags/env/lib/b.py": code.dag("b")})
    assert "it is in a virtual environment" in dagcheck("dags/env/lib/b.py").stderr


def test_a_closed_standard_output_is_an_error(dagcheck):
    done = dagcheck(preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (2, "dagcheck: error: standard output is closed\n")


def test_names_select_findings_however_they_are_batched(write, dagcheck, code):
    files = {
        "dags/a.py": code.dag("a", "import shared"),
        "dags/b.py": code.dag("b", code.warning),
        "dags/c.py": code.dag("c"),
        "plugins/shared.py": code.error,
    }
    root = write(files)
    sleep, pandas = ("plugins/shared.py", "parse-time-sleep"), ("dags/b.py", "heavy-import")
    assert [found(dagcheck(name, "--format", "json")) for name in files] == [[sleep], [pandas], [], [sleep]]
    assert found(dagcheck("dags/c.py", "--format", "json", "dags/b.py", "--", "dags/a.py")) == [pandas, sleep]
    assert found(dagcheck("a.py", "--format=json", cwd=root / "dags")) == [("../plugins/shared.py", "parse-time-sleep")]


@pytest.mark.parametrize("name", ["dags/teams.json", "include/teams.json"])
def test_a_changed_data_file_selects_the_dags_built_from_it(write, dagcheck, name):
    factory = f"""
        import json
        from pathlib import Path
        from airflow import DAG

        for team in json.loads((Path(__file__).parent.parent / "{name}").read_text()):
            with DAG(team, schedule=None):
                pass
    """
    write({"dags/teams.py": factory, name: '["sales", "sales"]'})
    assert found(dagcheck("--changed", name, "--format", "json")) == [("dags/teams.py", "duplicate-dag-id")]


def test_several_projects_are_each_checked(write, dagcheck, code):
    write({"one/dagcheck.toml": "", "one/dags/a.py": code.dag("a", code.error)})
    write({"two/dagcheck.toml": "", "two/dags/a.py": code.dag("a", code.warning)})
    done = dagcheck("two", "one", "--format", "concise")
    assert re.findall(r"DAG\d+", done.stdout) == ["DAG109", "DAG101"]
    assert "--format json takes one project" in dagcheck("one", "two", "--format", "json").stderr


@pytest.mark.parametrize("name", ["dags/a.py", "dags/new/b.py"])
def test_standard_input_stands_in_for_a_file(write, dagcheck, code, name):
    write({"dags/a.py": code.dag("a")})
    done = dagcheck("-", "--stdin-filename", name, "--format", "json", input=code.dag("b", code.error))
    assert found(done) == [(name, "parse-time-sleep")]
    assert dagcheck().returncode == 0


def test_a_baseline_is_picked_up_with_no_flag(write, dagcheck, code):
    write({"dags/a.py": code.dag("a", code.error), "dags/b.py": code.dag("b", code.warning)})
    assert dagcheck("--write-baseline").returncode == 0
    assert dagcheck("--write-baseline", "dags/a.py", "--select", "heavy-import").returncode == 0
    assert dagcheck().returncode == 0
    write({"dags/c.py": code.dag("c", code.warning)})
    assert found(dagcheck("--format", "json")) == [("dags/c.py", "heavy-import")]


def test_nothing_is_run(write, dagcheck, code, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w').write('x')\n"
    files = {"dags/a.py": code.dag("a", trap + "import lib"), "dags/lib/__init__.py": trap, "plugins/p.py": trap}
    write(files)
    assert json.loads(dagcheck("--no-cache", "--format", "json").stdout)["dags"][0]["dag_id"] == "a"
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()} == set(files)


def test_what_discovery_could_not_read_is_a_finding(write, dagcheck, code):
    os.mkfifo(write({"dags/a.py": code.dag("a")}) / "dags/pipe.py")
    assert found(dagcheck("--format", "json", timeout=60)) == [("dags/pipe.py", "unreadable-file")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("format", ["text", "concise", "json"])
def test_odd_file_names(write, dagcheck, code, format):
    write({os.fsdecode(b"dags/\xff \x1b[2J \xc3\xa9.py"): code.dag("a", code.error)})
    done = dagcheck("--format", format, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, "")
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_closed_pipe_is_quiet(write, code, format):
    root = write({"dags/a.py": code.dag("a", code.error)})
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "dagcheck", "--format", format]
    done = subprocess.run(command, cwd=root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(("fault", "status"), [(KeyError("boom"), 2), (KeyboardInterrupt(), 130)])
def test_a_fault_is_never_taken_for_findings(monkeypatch, capsys, fault, status):
    def fail(argv):
        raise fault

    monkeypatch.setattr("dagcheck.cli.check.main", fail)
    assert cli.main([]) == status
    assert bool(capsys.readouterr().err) == (status == 2)


@pytest.mark.parametrize("between", ['" + "', '"\n"', "\n"])
def test_a_credential_in_pieces_is_masked(between, write, dagcheck, code):
    quote = '"""' if between == "\n" else '"'
    top = f"from airflow.models import Connection\nConnection(password={quote}k9Tq2vLx{between}7Rw4mZ8p{quote})"
    write({"dags/a.py": code.dag("a", top)})
    shown = dagcheck().stdout
    assert "DAG305" in shown and "k9Tq2vLx" not in shown and "7Rw4mZ8p" not in shown


def test_version(dagcheck):
    assert dagcheck("--version").stdout == f"dagcheck {__version__}\n"


def test_the_documented_settings_are_accepted(write, dagcheck, code):
    (settings,) = re.findall(r"(?s)```toml\n(.*?)```", (REPOSITORY / "docs/settings.md").read_text())
    top = "import acme\nacme.Client().fetch_all()"
    write(
        {"pyproject.toml": settings, "dags/a.py": code.dag("a", top), "dags/legacy/b.py": code.dag("b", code.warning)}
    )
    assert found(dagcheck("--format", "json")) == [("dags/a.py", "parse-time-network")]


def test_a_name_stays_on_one_line_on_standard_error(write, dagcheck, code):
    name = "other/x\n::error::made up.py"
    write({"dags/a.py": code.dag("a"), name: code.dag("b")})
    [line] = dagcheck(name).stderr.splitlines()
    assert "x\\n::error::made up.py makes a DAG but was not checked" in line
