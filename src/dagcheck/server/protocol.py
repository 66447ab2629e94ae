"""The messages that the server answers, and when it checks again."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from dagcheck import __version__
from dagcheck.errors import UsageError
from dagcheck.project.files import NOT_THE_PROJECTS
from dagcheck.project.paths import absolute, is_installed
from dagcheck.report.pages import page
from dagcheck.server.actions import FIX_ALL, QUICK_FIX, Actions
from dagcheck.server.buffers import Buffer
from dagcheck.server.diagnostics import Diagnostics, Shown
from dagcheck.server.workspace import Workspace

DEBOUNCE_SECONDS = 0.05
WATCHED = "**/*"  # a DAG file may read a file of any kind


class Server(LanguageServer):
    """Checks run on the event loop, so none overlaps an edit; edits that arrive meanwhile share the next one."""

    def __init__(self) -> None:
        # Whole texts, because pygls misplaces an incremental edit that follows a form feed.
        super().__init__("dagcheck", __version__, types.TextDocumentSyncKind.Full)
        self.projects = Workspace(Path.cwd())
        self.buffers: dict[str, Buffer] = {}  # by URI, as is the next
        self.shown: dict[str, list[Shown]] = {}
        self.exit_status = 0
        self.is_shut_down = False
        self._complaints: dict[Path, str] = {}  # by root, so that each is made once
        self._warnings: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None

    def check_soon(self, reload: bool = False) -> None:
        if reload:
            self.projects.reload()
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(DEBOUNCE_SECONDS, self._check)

    def shown_at(self, uri: str, span: types.Range) -> list[Shown]:
        """The marks that touch a span of an open file."""
        return [
            each
            for each in self.shown.get(uri, [])
            if each.diagnostic.range.start <= span.end and span.start <= each.diagnostic.range.end
        ]

    def actions(self, uri: str, span: types.Range, kinds: Sequence[str]) -> list[types.CodeAction]:
        """The fixes on offer in a span of an open file, of these kinds or of kinds within them."""
        if self._timer:  # an edit must be made for the text as it is now
            self._check()
        wanted = [kind for kind in (QUICK_FIX.value, FIX_ALL) if f"{kind}.".startswith(tuple(f"{k}." for k in kinds))]
        marks = [each for each in self.shown_at(uri, span) if each.finding.fix and QUICK_FIX in wanted]
        if not (marks or (FIX_ALL in wanted and self.shown.get(uri))):
            return []
        groups = self.projects.group(self.buffers.values()).items()
        root, buffers = next(group for group in groups if self.buffers[uri] in group[1].values())
        _, report = self.projects.check(root, buffers)
        actions = Actions(self.projects.fixer(root), report, buffers, self.workspace.position_codec)
        return [*actions.quick_fixes(marks), *(actions.fix_all(uri) if FIX_ALL in wanted else ())]

    def publish(self, uri: str, shown: list[Shown], version: int | None = None) -> None:
        diagnostics = [each.diagnostic for each in shown]
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def _check(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        for root, buffers in self.projects.group(self.buffers.values()).items():
            try:
                project, report = self.projects.check(root, buffers)
                shown = Diagnostics(project, report, buffers, self.workspace.position_codec).by_uri()
                self._complaints.pop(root, None)
                self._warn(project.warnings)
            except Exception as error:  # old marks must not pass for the result of this text
                shown = {buffer.uri: [] for buffer in buffers.values()}
                self._complain(root, error)
            self.shown |= shown
            for buffer in buffers.values():
                self.publish(buffer.uri, shown[buffer.uri], buffer.version)

    def _warn(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            if warning not in self._warnings:
                self._warnings.add(warning)
                self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"dagcheck: {warning}"))

    def _complain(self, root: Path, error: Exception) -> None:
        message = f"dagcheck could not check {root}: {error if isinstance(error, UsageError) else repr(error)}"
        if self._complaints.get(root) != message:
            self._complaints[root] = message
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))


def create_server() -> Server:
    server = Server()

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        if server.workspace.root_path:
            server.projects = Workspace(absolute(Path.cwd(), server.workspace.root_path))
        abilities = server.client_capabilities.workspace
        if abilities and abilities.did_change_watched_files and abilities.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(WATCHED)])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watch]))

    @server.feature(types.SHUTDOWN)
    def shut_down(params: None) -> None:
        server.is_shut_down = True
        server.buffers.clear()

    @server.feature(types.EXIT)
    def exited(params: None) -> None:
        server.exit_status = 0 if server.is_shut_down else 1

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        path = to_fs_path(document.uri) if document.uri.startswith("file:") else None
        if path and path.endswith(".py") and not is_installed(path):
            buffer = Buffer(document.uri, absolute(Path.cwd(), path), document.text, document.version)
            server.buffers[document.uri] = buffer
            server.check_soon(reload=True)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        if uri in server.buffers:
            text = server.workspace.get_text_document(uri).source
            server.buffers[uri] = server.buffers[uri].edited(text, params.text_document.version)
            server.check_soon()

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if server.buffers.pop(uri, None):
            server.shown.pop(uri, None)
            server.publish(uri, [])
            server.check_soon()  # its unsaved edits are gone

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.check_soon(reload=True)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        if any(NOT_THE_PROJECTS.isdisjoint(change.uri.split("/")) for change in params.changes):
            server.check_soon(reload=True)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        shown = server.shown_at(params.text_document.uri, types.Range(params.position, params.position))
        if not shown:
            return None
        pages = "\n\n---\n\n".join(map(page, dict.fromkeys(each.finding.rule for each in shown)))
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, pages), shown[0].diagnostic.range)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL]))
    def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        kinds = [getattr(kind, "value", kind) for kind in params.context.only or [QUICK_FIX]]
        return server.actions(params.text_document.uri, params.range, kinds)

    return server
