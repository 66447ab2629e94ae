import asyncio

from lsprotocol import types
from pygls.workspace import TextDocument
from server.lsp_client import editing

SALES = """\
import helper
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator

with DAG("sales", schedule=None):
    BashOperator(task_id="😀", bash_command=Variable.get("command"))"""
HELPER = "import pandas\r\ndef f():\r\n    return pandas\r\n"
FIXED_HELPER = "def f():\r\n    import pandas\r\n\r\n    return pandas\r\n"


async def actions(editor, name, line, only=None):
    span = types.Range(types.Position(line, 0), types.Position(line, 200))
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(editor.uri(name)), span, types.CodeActionContext([], only)
    )
    return list(await editor.text_document_code_action_async(params))


def applied(action, uri, text):
    document = TextDocument(uri, text)
    for edit in reversed(action.edit.changes[uri]):
        document.apply_change(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
    return document.source


def test_the_server_offers_fixes_for_the_text_as_it_is_now(write):
    async def session():
        async with editing(write({"dags/sales.py": SALES, "dags/helper.py": HELPER.encode()})) as editor:
            editor.open("dags/sales.py")
            await editor.diagnostics("dags/sales.py")
            [elsewhere] = await actions(editor, "dags/sales.py", 0)
            assert elsewhere.is_preferred and applied(elsewhere, editor.uri("dags/helper.py"), HELPER) == FIXED_HELPER
            assert await actions(editor, "dags/sales.py", 1) == []
            assert await actions(editor, "dags/sales.py", 6, ["source.fixAll"]) == []

            editor.edit("dags/sales.py", text := f"# unsaved\n{SALES}")
            [unsafe] = await actions(editor, "dags/sales.py", 7)
            expected = text.replace("from airflow.models import Variable\n", "")
            expected = expected.replace('Variable.get("command")', '"{{ var.value.command }}"')
            assert "unsafe" in unsafe.title and not unsafe.is_preferred
            assert applied(unsafe, editor.uri("dags/sales.py"), text) == expected

            editor.open("dags/helper.py")
            [on_save] = await actions(editor, "dags/helper.py", 2, ["source.fixAll"])
            assert applied(on_save, editor.uri("dags/helper.py"), HELPER) == FIXED_HELPER

            editor.edit("dags/helper.py", HELPER + "def broken(:")
            assert await actions(editor, "dags/sales.py", 1) == []

    asyncio.run(session())
