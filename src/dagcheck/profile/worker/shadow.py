"""The file system as guarded code sees it: the real files, overlaid with its own changes from a scratch folder.

Every method but `mount`, `may_differ` and `note` takes paths that `resolve` gave.
"""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import stat
import sys

_MOST_LINKS = 40  # in one path, as on Linux


class Shadow:
    def __init__(self, scratch: str) -> None:
        self._scratch = os.path.join(os.path.realpath(scratch), "")
        self._copies = f"{self._scratch}files-{os.getpid()}"  # the copy of /a/b is at /a/b in here
        os.mkdir(self._copies)
        self._own_copies = self._shared_copies = self._copies
        self._removed: set[str] = set()  # real files and folders that are out of sight
        self._changed_names: set[str] = set()
        self._mounts: tuple[str, ...] = ()

    def branch(self, copies: str) -> None:
        """Keep the changes so far, and hide later ones from other processes."""
        self._own_copies = copies  # made at the first change, as most parses make none

    def mount(self, path: str, target: str) -> None:
        """Make `path` a link to `target`, unless an earlier mount has put something there."""
        resolved = self.resolve(path, follow=False)
        if not os.path.lexists(self.find(resolved)):
            os.makedirs(os.path.dirname(self._copies + resolved), exist_ok=True)
            os.symlink(target, self._copies + resolved)
        while not os.path.exists(os.path.dirname(path)):
            path = os.path.dirname(path)
        self._mounts += (path,)

    def may_differ(self, path: str) -> bool:
        """A quick test, so that the thousands of files that imports read are not slowed down."""
        return (
            not path.startswith("/")
            or path.startswith(self._mounts)
            or not self._changed_names.isdisjoint(path.split("/"))
        )

    def note(self, path: str) -> None:
        """Have `may_differ` say yes to this spelling of a path."""
        self._changed_names.add(os.path.basename(path.rstrip("/")) or "/")

    def is_scratch(self, path: str) -> bool:
        return path.startswith(self._scratch) or path == os.devnull

    def resolve(self, path: str | int, folder: int | None = None, follow: bool = True) -> str:
        """The absolute path without links. It and the folder that it starts from may be open descriptors."""
        path = path_of(path) if isinstance(path, int) else path
        if not path:
            raise _error(errno.ENOENT)
        if not path.startswith("/"):
            path = f"{os.getcwd() if folder is None else path_of(folder)}/{path}"
        done, pending, links = "/", path.split("/")[::-1], 0
        while pending:
            if pending[-1] == "..":
                os.stat(self.find(done) + "/")  # the folder to leave must exist
            step = os.path.normpath(os.path.join(done, pending.pop()))
            if step in (self._copies, self._shared_copies):
                done = "/"
            elif (pending or follow) and os.path.islink(link := self.find(step)):
                if (links := links + 1) > _MOST_LINKS:
                    raise _error(errno.ELOOP)
                done, pending = "/", pending + os.path.join(done, os.readlink(link)).split("/")[::-1]
            else:
                done = step
        return done

    def find(self, path: str) -> str:
        """Where to read it."""
        copy = self._copies + path
        return copy if self._is_removed(path) or (os.path.lexists(copy) and not _is_folder(path)) else path

    def entries(self, path: str) -> dict[str, os.DirEntry[str]]:
        found = self.find(path)
        entries = {e.name: e for e in os.scandir(found) if found != path or e.path not in self._removed}
        if found == path and os.path.isdir(self._copies + path):
            for entry in os.scandir(self._copies + path):
                if self.find(os.path.join(path, entry.name)) == os.path.normpath(entry.path):
                    entries[entry.name] = entry
        return entries

    def has_changed_inside(self, path: str) -> bool:
        return os.path.lexists(self._copies + path) or self._is_removed(path)

    def claim(self, path: str, with_content: bool = True) -> str:
        """Where to change it: a copy, made now if there is none."""
        if self.is_scratch(path):
            return path
        if self._copies != self._own_copies:
            self._shared_copies, self._copies = self._copies, shutil.copytree(self._copies, self._own_copies, True)
        if not stat.S_ISDIR(os.stat(self.find(os.path.dirname(path))).st_mode):
            raise _error(errno.ENOTDIR)
        copy = self._copies + path
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        self.note(path)
        if self.find(path) == path and os.path.lexists(path) and not os.path.lexists(copy):
            if os.path.islink(path):
                os.symlink(os.readlink(path), copy)
            elif os.path.isdir(path):
                os.mkdir(copy)
            else:  # a device or a pipe becomes an empty file
                os.close(os.open(copy, os.O_CREAT | os.O_WRONLY, os.stat(path).st_mode | stat.S_IWUSR))
                if with_content and os.path.isfile(path):
                    shutil.copyfile(path, copy)
        return copy

    def remove(self, path: str, is_folder: bool) -> None:
        if is_folder:
            self._require_empty(path)
        (os.rmdir if is_folder else os.unlink)(self.claim(path, with_content=is_folder))  # rmdir spares a file
        self._hide(path)

    def rename(self, source: str, target: str) -> None:
        if source != target:
            self._require_empty(target)
        copies = self._claim_all(source), self.claim(target)
        try:
            os.replace(*copies)
        except OSError as error:
            if error.errno != errno.EXDEV:  # the first version of Landlock lets nothing change folder
                raise
            shutil.move(*copies)
        self._hide(source)
        self._hide(target)

    def _claim_all(self, path: str) -> str:
        if not self.is_scratch(path) and _is_folder(self.find(path)):
            for name in self.entries(path):
                self._claim_all(os.path.join(path, name))
        return self.claim(path)

    def _require_empty(self, path: str) -> None:
        if _is_folder(self.find(path)) and self.entries(path):
            raise _error(errno.ENOTEMPTY)

    def _hide(self, path: str) -> None:
        if not self.is_scratch(path):
            self._removed.add(path)

    def _is_removed(self, path: str) -> bool:
        while self._removed and path:
            if path in self._removed:
                return True
            path = path.rpartition("/")[0]
        return False


def path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
