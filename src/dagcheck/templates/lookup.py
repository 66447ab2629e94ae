"""Finding a template file as Airflow's loader does: beside the DAG file, and then in `template_searchpath`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Dag
from dagcheck.snapshot.templates import HOLE
from dagcheck.snapshot.values import Seq, Text, Val, options
from dagcheck.templates.scope import setting

_HOME = "/opt/airflow"  # any usual place for Airflow's home would do, since each leads into the project
_NO_FILE_NAME = re.compile(r"\s|{{")  # a command, a query or a template


class Files(NamedTuple):
    """The questions that can be asked about the project's files, by their paths from its root."""

    kind: Callable[[str], str | None]
    names: Callable[[str], tuple[str, ...]]
    data: Callable[[str], bytes | None]
    may_be_supplied: Callable[[str], bool]  # git ignores it, or it is in a submodule
    locate: Callable[[str], str | None]  # the path from the root of an absolute one


class Found(NamedTuple):
    path: str | None
    is_missing: bool = False  # neither, if it may be where we cannot look


class _Folder(NamedTuple):
    absolute: str | None  # None if nothing is known of it
    is_sure: bool  # False for a guess, which can find a file but not miss one


class SearchPath:
    def __init__(self, files: Files, dag: Dag, dag_file: str) -> None:
        """`dag_file` is absolute. A DAG that an imported module makes has that module's folder too, if it is parsed."""
        self._files = files
        is_own = files.locate(dag_file) == dag.site.module and ".zip/" not in dag_file and not dag.is_foreign
        given = setting(dag, "template_searchpath")
        self._folders = [_Folder(posixpath.dirname(dag_file), is_own), *_folders(given)]

    def find(self, name: str) -> Found:
        if HOLE in name:
            return Found(None, bool(_NO_FILE_NAME.search(name)))
        pieces = [piece for piece in name.split("/") if piece not in ("", ".")]
        if ".." in pieces:  # Jinja refuses these
            return Found(None, is_missing=True)
        is_missing = True
        for absolute, is_sure in self._folders:
            path = absolute and self._files.locate(posixpath.join(absolute, *pieces))
            if path and self._files.kind(path) == "file":
                return Found(path)
            is_missing = is_missing and is_sure and self._lacks(absolute, path)
        return Found(None, is_missing or bool(_NO_FILE_NAME.search(name)))

    def _lacks(self, folder: str | None, path: str | None) -> bool:
        """Whether a deployment lacks the file too. A link that leads nowhere here may lead somewhere there."""
        files = self._files
        inside = folder and files.locate(folder)
        if inside is None or not path or files.kind(inside) != "folder" or files.may_be_supplied(path):
            return False
        parent, name = posixpath.split(path)
        while parent and not files.kind(parent):
            parent, name = posixpath.split(parent)
        return name not in files.names(parent)


def _folders(given: Val) -> Iterator[_Folder]:
    for option in options(given):
        for item in option.items if isinstance(option, Seq) else () if option is None else (option,):
            yield from map(_folder, options(item))


def _folder(value: Val) -> _Folder:
    """A relative path starts where Airflow was started, and `{unknown}/include` at some folder: most often its home."""
    if isinstance(value, (str, PurePosixPath)):
        return _Folder(posixpath.join(_HOME, value), str(value).startswith("/"))
    if isinstance(value, Text) and len(value.parts) == 2 and isinstance(end := value.parts[1], str):
        return _Folder(f"{_HOME}/{end.lstrip('/')}", is_sure=False)
    return _Folder(None, is_sure=False)
