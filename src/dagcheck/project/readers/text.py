"""What the readers share: a file's text, and paths that one file gives to others."""

from __future__ import annotations

from posixpath import join, normpath

from dagcheck.project.files import Files
from dagcheck.project.paths import is_within
from dagcheck.project.tree import as_text


def text_of(files: Files, path: str) -> str:
    """Empty if it cannot be read."""
    files.digest(path)  # the question that a cached outcome rests on
    return as_text(files.source(path)).replace("\r\n", "\n")


def existing(files: Files, folder: str, path: str) -> str | None:
    """The project's file or folder that a relative path leads to from `folder`."""
    found = normpath(join(folder, path.replace("\\", "/")))
    if found.startswith(("/", "~")) or is_within(found, "..") or not files.kind(found):
        return None
    return "" if found == "." else found
