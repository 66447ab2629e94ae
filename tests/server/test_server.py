import asyncio
import json
import subprocess
import sys
from functools import wraps

import pytest
from lsprotocol import types
from server.lsp_client import editing

SALES = "from airflow import DAG\nimport helper\n\ndag = DAG('sales', catchup=False)\n"
HELPER = "import time\n\ndef wait():\n    time.sleep(1)\n\nwait()\n"
QUIET_HELPER = HELPER.removesuffix("wait()\n")


def asynchronous(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


@pytest.fixture
def root(write):
    return write({"dags/sales.py": SALES, "dags/helper.py": HELPER})


def span(diagnostic):
    start, end = diagnostic.range.start, diagnostic.range.end
    return start.line, start.character, end.line, end.character


@asynchronous
async def test_a_dag_file_marks_the_import_that_leads_to_a_cost(root):
    async with editing(root) as editor:
        editor.open("dags/sales.py")
        [mark] = await editor.diagnostics("dags/sales.py")
        assert (mark.code, mark.severity, mark.range.start.line) == ("DAG109", types.DiagnosticSeverity.Error, 1)
        assert "dags/helper.py:4" in mark.message
        assert [(each.location.uri, each.location.range.start.line) for each in mark.related_information] == [
            (editor.uri("dags/sales.py"), 1),
            (editor.uri("dags/helper.py"), 5),
            (editor.uri("dags/helper.py"), 3),
        ]
        assert "parse-time-sleep" in (await editor.hover("dags/sales.py", 1, 8)).contents.value
        assert await editor.hover("dags/sales.py", 3, 8) is None


@pytest.mark.parametrize(("encoding", "column"), [(None, 11), ("utf-8", 14), ("utf-32", 10)])
@asynchronous
async def test_columns_are_in_the_units_of_the_client(root, encoding, column):
    async with editing(root, encoding) as editor:
        editor.open("dags/helper.py", "import time  # \f\u2028\r\nx = '😀é'; time.sleep(1)\r\n")
        [mark] = await editor.diagnostics("dags/helper.py")
        assert span(mark) == (1, column, 1, column + len("time.sleep(1)"))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("# coding: latin-1\nimport time\nx = 'éé'; time.sleep(1)\n", (2, 10, 2, 23)),
        ("\ufeffimport time; time.sleep(1)\n", (0, 14, 0, 27)),
    ],
    ids=["a coding line does not shift them", "a byte order mark is counted"],
)
@asynchronous
async def test_columns_are_those_of_the_buffer(root, text, place):
    async with editing(root) as editor:
        editor.open("dags/helper.py", text)
        [mark] = await editor.diagnostics("dags/helper.py")
        assert span(mark) == place


@asynchronous
async def test_an_edit_to_a_helper_updates_the_files_that_reach_it(root):
    async with editing(root) as editor:
        editor.open("dags/sales.py")
        await editor.diagnostics("dags/sales.py")
        editor.open("dags/helper.py")
        assert await editor.codes("dags/helper.py") == [("DAG109", 4)]
        await editor.diagnostics("dags/sales.py")
        editor.edit("dags/helper.py", QUIET_HELPER)
        assert await editor.codes("dags/helper.py") == []
        assert await editor.codes("dags/sales.py") == []
        editor.close("dags/helper.py")  # unsaved, so the file on disk counts again
        assert await editor.codes("dags/sales.py") == [("DAG109", 2)]


@asynchronous
async def test_a_broken_buffer_shows_its_error_and_changes_nothing_elsewhere(root):
    async with editing(root) as editor:
        editor.open("dags/sales.py")
        await editor.diagnostics("dags/sales.py")
        editor.open("dags/helper.py", HELPER.replace("time.sleep(1)", "import pandas"))
        await editor.diagnostics("dags/helper.py")
        before = await editor.diagnostics("dags/sales.py")
        assert [each.code for each in before] == ["DAG101"]
        for broken in ("import time\nx = (\n", "import time\nx = " + "[" * 5000 + "]" * 4999):
            editor.edit("dags/helper.py", broken)
            assert await editor.codes("dags/helper.py") == [("DAG901", 2)]
            assert await editor.diagnostics("dags/sales.py") == before
        editor.edit("dags/helper.py", HELPER)
        assert await editor.codes("dags/helper.py") == [("DAG109", 4)]


@pytest.mark.parametrize("is_saved", [True, False])
@asynchronous
async def test_a_file_that_never_parsed_shows_its_error_once(root, is_saved):
    if is_saved:
        (root / "dags/new.py").write_text(SALES + "x = (")
    async with editing(root) as editor:
        editor.open("dags/new.py", SALES + "x = (")
        assert await editor.codes("dags/new.py") == [("DAG901", 5)]


@asynchronous
async def test_a_file_that_is_not_saved_yet_is_checked_against_the_project(root):
    async with editing(root) as editor:
        editor.open("dags/new é.py", SALES.replace("import helper", ""))
        assert await editor.codes("dags/new é.py") == [("DAG201", 4)]


@asynchronous
async def test_the_baseline_and_settings_are_followed_as_they_change(root, dagcheck):
    async with editing(root) as editor:
        editor.open("dags/sales.py")
        assert await editor.codes("dags/sales.py") == [("DAG109", 2)]
        assert len(editor.watchers) == 1

        (root / "dagcheck.toml").write_text("nonsense = 1")
        for _ in range(2):
            editor.notice("dagcheck.toml")
            assert await editor.codes("dags/sales.py") == []
        [message] = editor.messages
        assert "nonsense" in message

        (root / "dagcheck.toml").write_text("")
        editor.notice("dagcheck.toml")
        assert await editor.codes("dags/sales.py") == [("DAG109", 2)]
        dagcheck("--write-baseline")
        editor.notice(".dagcheck-baseline.jsonl")
        assert await editor.codes("dags/sales.py") == []


@asynchronous
async def test_another_kind_of_project_is_left_alone(write):
    root = write({"app.py": HELPER})
    async with editing(root) as editor:
        editor.open("app.py")
        assert await editor.codes("app.py") == []
        assert editor.messages == []
    assert [path.name for path in root.iterdir()] == ["app.py"]


@pytest.mark.parametrize(("methods", "status"), [(["shutdown", "exit"], 0), (["exit"], 1)])
def test_it_ends_with_the_status_that_the_protocol_asks_for(root, methods, status):
    messages = [{"id": 1, "method": "initialize", "params": {"capabilities": {}}}]
    messages += ({"method": method, **({"id": 2} if method == "shutdown" else {})} for method in methods)
    bodies = (json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages)
    stream = b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)
    done = subprocess.run([sys.executable, "-m", "dagcheck", "server"], input=stream, cwd=root, capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")


@asynchronous
async def test_files_outside_the_workspace_get_no_cache(write):
    top = write({"work/dags/sales.py": SALES, "env/site-packages/acme/a.py": SALES, "other/dags/a.py": SALES})
    async with editing(top / "work") as editor:
        for name in ("../env/site-packages/acme/a.py", "../other/dags/a.py", "dags/sales.py"):
            editor.open(name)
        await editor.diagnostics("dags/sales.py")
    assert [path.parent.name for path in top.rglob(".dagcheck_cache")] == ["work"]
