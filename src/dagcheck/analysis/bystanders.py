"""Files in a DAG folder that have nothing to do with Airflow. Where the root is that folder, there can be thousands."""

from __future__ import annotations

import re
import sys

from dagcheck.project.files import Files
from dagcheck.project.finder import NOWHERE, Finder
from dagcheck.project.paths import parents
from dagcheck.project.types import DagFolder
from dagcheck.project.walking import is_aside

# What a file needs to make a DAG, unless it imports the project's code by name. Safe mode asks for more than this.
# A null byte shows UTF-16, in which Airflow sees none of the words.
_SIGNS = (b"\0", b"airflow", b"dag", b"sys.path", b"importlib", b"__import__", b"exec(", b"runpy")
_IMPORT = rb"\bfrom[\s\\]*(\.|[\w\x80-\xff]+)[\w.\x80-\xff\s\\]*?\bimport\b|\bimport\b((?:\\\r?\n|[^\n;#])*)"


def as_bystander(files: Files, path: str, folder: DagFolder) -> list[str] | None:
    """If this file is not deployed, or safe mode skips it and it cannot make a DAG, the questions behind that."""
    content = files.read(path)
    if isinstance(content, str) or ".zip/" in path:
        return None
    questions = [f"data:{path}"]
    if is_aside(folder, path, content):
        return questions
    words = content.lower()
    if b"airflow" not in words and (library := _library_around(files, path, folder)):
        return [*questions, f"data:{library}"]
    if any(map(words.__contains__, _SIGNS)):
        return None

    def kind(place: str) -> str | None:
        questions.append(f"kind:{place}")
        return files.kind(place)

    finder = Finder(
        kind, files.names, folder.import_roots, {name.partition(".")[0]: at for name, at in folder.packages}
    )
    names = _first_names(content) - sys.stdlib_module_names
    is_linked = "." in names or any(route != [NOWHERE] for name in names for route in finder.routes([name]))
    return None if is_linked else questions


def _library_around(files: Files, path: str, folder: DagFolder) -> str | None:
    """The `__init__.py` that shows the file to be part of a copied library, by naming its version."""
    for package in parents(path):
        if package == folder.path:
            break
        content = files.read(init := f"{package}/__init__.py")
        if isinstance(content, bytes) and b"\n__version__ = " in content and b"airflow" not in content:
            return init
    return None


def _first_names(content: bytes) -> set[str]:
    """Of whatever looks like an import. One name too many only costs an evaluation."""
    names = set()
    for source, modules in re.findall(_IMPORT, content):
        names.update([source] if source else re.findall(rb"(?:^|,)[\s\\]*([\w\x80-\xff]+)", modules))
    return {name.decode(errors="replace") for name in names}
