"""A project's files as they are in a commit, read from git's objects with nothing checked out."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from errno import ELOOP, ENOENT
from pathlib import Path
from posixpath import join, normpath, relpath, split

from dagcheck.project.disk import Kind, Listed
from dagcheck.project.git import Objects, commit_id
from dagcheck.project.paths import is_within, relative, repository_of
from dagcheck.project.tree import Disk, Entry
from dagcheck.records import NamedTuple

MAX_LINKS = 40  # in one path, as on Linux
FOLDER, LINK, SUBMODULE = b"40000", b"120000", b"160000"


class Node(NamedTuple):
    mode: bytes
    name: str  # by which git knows the object
    objects: Objects  # a submodule has its own


class Commit:
    """A `Tree`. Its private methods take paths from the top of the repository, where `..` leads to the disk."""

    def __init__(self, root: Path, id: str) -> None:
        self.root, self.commit = root, id
        top = repository_of(root) or root
        self._prefix = relative(top, root)
        self._disk = Disk(top)
        self._top = Node(FOLDER, f"{id}^{{tree}}", Objects(top))
        self._folders: dict[str, dict[str, Node]] = {}

    @classmethod
    def named(cls, root: Path, ref: str) -> Commit:
        """Raises UsageError if git has no such commit."""
        return cls(root, commit_id(root, ref))

    def __reduce__(self) -> tuple[type[Commit], tuple[Path, str]]:
        return Commit, (self.root, self.commit)  # for a spawned process

    def kind(self, path: str) -> Kind:
        try:
            real = self._resolve(path)
            if is_within(real, ".."):
                return self._disk.kind(real)
            return "folder" if self._node(real).mode in (FOLDER, SUBMODULE) else "file"
        except OSError:
            return None

    def entries(self, folder: str) -> Mapping[str, Entry]:
        real = self._resolve(folder)
        if is_within(real, ".."):
            return self._disk.entries(real)
        return {
            name: Listed(self.kind(join(folder, name)), is_link=True)
            if node.mode == LINK
            else Listed("folder" if node.mode in (FOLDER, SUBMODULE) else "file")
            for name, node in self._children(real).items()
        }

    def read(self, path: str, limit: int) -> bytes:
        real = self._resolve(path)
        if is_within(real, ".."):
            return self._disk.read(real, limit)
        node = self._node(real)
        if node.mode in (FOLDER, SUBMODULE):
            raise OSError("it is not a regular file")
        return node.objects.read(node.name, limit)[1]

    def real_path(self, path: str) -> str:
        try:
            real = self._resolve(path)
        except OSError:
            return path
        return relative(self.root, self._disk.root / real)

    def _resolve(self, path: str) -> str:
        """From a path that starts at the root, to one with no links that starts at the top of the repository."""
        done, links = "", 0
        left = join(self._prefix, path).split("/")[::-1]
        while left:
            part = left.pop()
            if part == ".." and not done:
                return self._disk.real_path("/".join([part, *reversed(left)]))
            if part in ("", ".", ".."):
                done = split(done)[0] if part == ".." else done
            elif (node := self._node(join(done, part))).mode != LINK:
                done = join(done, part)
            elif (links := links + 1) > MAX_LINKS:
                raise OSError(ELOOP, os.strerror(ELOOP))
            else:
                target = os.fsdecode(node.objects.read(node.name)[1])
                if target.startswith("/"):
                    done, target = "", relpath(normpath(target), os.path.realpath(self._disk.root))
                left += reversed(target.split("/"))
        return done

    def _node(self, path: str) -> Node:
        folder, name = split(path)
        node = self._children(folder).get(name) if path else self._top
        if node is None:
            raise OSError(ENOENT, os.strerror(ENOENT))
        return node

    def _children(self, folder: str) -> dict[str, Node]:
        if folder not in self._folders:
            self._folders[folder] = self._list(folder, self._node(folder))
        return self._folders[folder]

    def _list(self, folder: str, node: Node) -> dict[str, Node]:
        if node.mode == SUBMODULE:
            if not self._disk.kind(f"{folder}/.git"):
                return {}  # it is not checked out, and so is empty on disk too
            node = Node(FOLDER, f"{node.name}^{{tree}}", Objects(self._disk.root / folder))
        if node.mode != FOLDER:
            raise NotADirectoryError("it is not a folder")
        id, content = node.objects.read(node.name)
        records = re.findall(rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % (len(id) // 2), content)
        return {os.fsdecode(name): Node(mode, child.hex(), node.objects) for mode, name, child in records}
