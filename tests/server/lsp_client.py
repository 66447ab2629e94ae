"""An editor's side of the protocol: pygls's own client, driving `dagcheck server` in another process."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

PATIENCE = 60


class Editor(LanguageClient):
    def __init__(self, root):
        super().__init__("tests", "1")
        self.root = root
        self.versions = {}
        self.published = {}
        self.messages = []
        self.watchers = []
        self._news = asyncio.Event()

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[params.uri] = params
            self._news.set()

        @self.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.append(params.message)

        @self.feature(types.CLIENT_REGISTER_CAPABILITY)
        def registered(params):
            self.watchers += params.registrations

    def uri(self, name):
        return (self.root / name).as_uri()

    def open(self, name, text=None):
        text = (self.root / name).read_bytes().decode() if text is None else text
        self.published.clear()
        self.versions[name] = 1
        item = types.TextDocumentItem(self.uri(name), "python", 1, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def edit(self, name, text):
        self.published.clear()
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(version=self.versions[name], uri=self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, name):
        self.published.clear()
        self.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(self.uri(name))))

    def notice(self, name):
        self.published.clear()
        event = types.FileEvent(self.uri(name), types.FileChangeType.Changed)
        self.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def diagnostics(self, name):
        """What is published for the file's current version, since the editor last did something."""
        while (params := self.published.get(self.uri(name))) is None or params.version not in (
            None,
            self.versions[name],
        ):
            self._news.clear()
            await asyncio.wait_for(self._news.wait(), PATIENCE)
        return list(params.diagnostics)

    async def codes(self, name):
        return [(each.code, each.range.start.line + 1) for each in await self.diagnostics(name)]

    async def hover(self, name, line, character):
        params = types.HoverParams(types.TextDocumentIdentifier(self.uri(name)), types.Position(line, character))
        return await asyncio.wait_for(self.text_document_hover_async(params), PATIENCE)


@asynccontextmanager
async def editing(root, encoding=None):
    editor = Editor(root)
    await editor.start_io(sys.executable, "-m", "dagcheck", "server")
    watching = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
    abilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=encoding and [encoding]),
        workspace=types.WorkspaceClientCapabilities(did_change_watched_files=watching),
    )
    await asyncio.wait_for(editor.initialize_async(types.InitializeParams(abilities, root_uri=root.as_uri())), PATIENCE)
    editor.initialized(types.InitializedParams())
    try:
        yield editor
    finally:
        await asyncio.wait_for(editor.shutdown_async(None), PATIENCE)
        editor.exit(None)
        await asyncio.wait_for(editor.stop(), PATIENCE)
