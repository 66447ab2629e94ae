"""Reading files inside the project, so that DAGs built from configuration are known."""

from __future__ import annotations

import io
import posixpath
from pathlib import PurePosixPath

from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import opaque_result
from dagcheck.evaluate.contents import marks_of
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.iterating import iterate, take_some
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Items, Iterator, Outside, Producer, Take, Unknown, Value, loose
from dagcheck.snapshot.events import Cost
from dagcheck.snapshot.sites import Gap, Span

_OPEN = ("file", "mode", "buffering", "encoding", "errors", "newline")


def inside(m: Machine, path: Value) -> str | None:
    """Where an absolute path is in the project. A relative one depends on Airflow's working directory."""
    if m.is_in_task or type(path) not in (str, PurePosixPath) or str(path)[:1] != "/":  # tasks write files too
        return None
    return m.modules.world.locate(str(path))


class OpenFile(Foreign):
    noun = "a file"

    def __init__(self, m: Machine, path: str, content: str | bytes, newline: str | None) -> None:
        self.path = path
        self.content = content
        self._newline = newline
        self._lines: Iterator | None = None
        self._born = m.heap.now

    @property
    def lines(self) -> Iterator:
        """What is left to read. It is split only if the code takes a part."""
        if self._lines is None:
            content = self.content
            stream = io.BytesIO(content) if isinstance(content, bytes) else io.StringIO(content, self._newline or "")
            self._lines = Iterator(self._born, Items(stream))
        return self._lines

    def read(self, m: Machine, span: Span) -> Value:
        if self._lines is None:
            self._lines = Iterator(self._born, Producer(_give_unknown, can_resume=False))  # it may be rewound
            return self.content
        rest = iterate(m, self._lines, span)
        return UNKNOWN if rest.is_loose else self.content[:0].join(rest)

    def get(self, m: Machine, name: str, span: Span) -> Value:
        if name in ("__enter__", "__exit__", "close"):
            return Native(lambda m, call: self if name == "__enter__" else None)
        if name in ("read", "readline", "readlines"):
            return Native(lambda m, call: self._take(m, name, call))
        if name in ("seek", "buffer", "__next__"):
            self.lose_place(m)
        return UNKNOWN

    def _take(self, m: Machine, name: str, call: Call) -> Value:
        if call.args or call.kwargs:
            self.lose_place(m)
            return UNKNOWN
        if name == "readline":
            lines = take_some(m, self.lines, 1, call.span)
            return UNKNOWN if lines.is_loose else self.content[:0].join(lines)
        return (
            m.modules.remember_source(self.read(m, call.span), self.path)
            if name == "read"
            else m.new_list(self.items(m, call.span))
        )

    def lose_place(self, m: Machine) -> None:
        self._lines = Iterator(self._born, loose(UNKNOWN))

    def escape(self) -> None:
        self._lines = Iterator(self._born, loose(UNKNOWN))

    def items(self, m: Machine, span: Span) -> Items:
        return iterate(m, self.lines, span)


def _give_unknown(take: Take) -> None:
    take(UNKNOWN, loose())


def _open(m: Machine, call: Call, order: tuple[str, ...], mode: Value) -> OpenFile | None:
    given = dict(zip(order, call.args, strict=False)) | call.kwargs
    mode, path = given.get("mode", mode), inside(m, given.get("file"))
    if type(mode) is not str or not set(mode) <= set("rtb"):
        m.change("files")
        return None
    options: dict[str, Value] = {name: given.get(name) for name in ("encoding", "errors", "newline")}
    if path is None or "files" in m.modules.has_changed:
        return None
    if (kind := files.kind(m, path)) != "file":
        if kind is None:
            check_exists(m, given["file"], call.span)
        return None
    if call.is_open or "opener" in given or not all(each is None or type(each) is str for each in options.values()):
        return None
    if (content := files.data(m, path)) is None:
        if files.is_too_large(m, path):
            m.note(Gap(f"{path} is too large to read", m.moment(call.span)))
        return None
    m.risks += 1  # it may be missing where Airflow runs
    if "b" in mode:
        return OpenFile(m, path, content, None)
    encoding = options["encoding"] = options["encoding"] or "utf-8"
    try:
        return OpenFile(m, path, io.TextIOWrapper(io.BytesIO(content), **options).read(), options["newline"])
    except UnicodeError:
        help = "save it in that encoding, or pass the `encoding` that it has"
        m.fail("UnicodeDecodeError", call.span, f"{path} is not valid {encoding}", help, subject=path)
    except (LookupError, ValueError):
        pass
    return None


def check_exists(m: Machine, given: Value, span: Span) -> None:
    """A file may be made at deployment, in a folder that only exists there, or by what the code ran before."""
    if (path := inside(m, given)) is None or files.kind(m, path) or m.modules.has_changed & {"files", "folders"}:
        return
    is_mounted = not files.reveals_location(m, given)
    folder, name = posixpath.split(path)
    # What lies below the code's own folder is deployed with it, so a folder that is missing there counts too.
    is_below = not is_mounted and folder.startswith(f"{posixpath.dirname(span.path)}/")
    while is_below and not files.kind(m, folder):
        folder, name = posixpath.split(folder)
    has_run_tools = any(
        type(event) is Cost and event.kind in ("subprocess", "network")
        for record in m.modules.records
        for event in record.events
    )
    if (
        has_run_tools
        or (is_mounted and not folder)
        or files.kind(m, folder) != "folder"
        or name in files.names(m, folder)  # a link that leads nowhere here
        or any(files.may_be_supplied(m, each) for each in (path, f"{path}/"))
    ):
        return
    help = "add it to the repository, or have git ignore it if it is made at deployment"
    message = f"{path} does not exist"
    m.fail_to_find("FileNotFoundError", span, message, name, files.names(m, folder), help, despite=Doubt.NONE)


@models("open", "io.open", "pathlib.Path.open")
def open_file(m: Machine, call: Call) -> Value:
    return _open(m, call, _OPEN, "r") or opaque_result(m, Outside("builtins.open"), call)


@models("pathlib.Path.read_text")
def read_text(m: Machine, call: Call) -> Value:
    file = _open(m, call, ("file", "encoding", "errors", "newline"), "r")
    m.risks += 1
    return m.modules.remember_source(file.content, file.path) if file else Unknown(marks_of(call.get(0)), "text")


@models("pathlib.Path.read_bytes")
def read_bytes(m: Machine, call: Call) -> Value:
    file = _open(m, call, ("file",), "rb")
    m.risks += 1
    return m.modules.remember_source(file.content, file.path) if file else Unknown(marks_of(call.get(0)))


def _model_making(origin: str) -> None:
    """What adds to the folders, but leaves their files as they are."""

    @models(origin)
    def make(m: Machine, call: Call) -> Value:
        m.change("folders")
        return opaque_result(m, Outside(origin), call)


for _origin in ("os.mkdir", "os.makedirs", "os.symlink", "os.rename", "pathlib.Path.mkdir", "pathlib.Path.symlink_to"):
    _model_making(_origin)
for _archive in ("zipfile.ZipFile()", "tarfile.open()"):
    _model_making(f"{_archive}.extractall")


@models("pathlib.Path.write_text", "pathlib.Path.write_bytes", "pathlib.Path.touch")
@models("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree", "shutil.move", "shutil.unpack_archive")
def write(m: Machine, call: Call) -> Value:
    m.change("files")
    return opaque_result(m, None, call)
