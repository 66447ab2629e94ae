"""Make Python's file functions work on a `Shadow`, so that code can write and nothing real changes."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from . import patching
from .recorder import Recorder
from .shadow import Shadow, path_of

# What the classes `io.FileIO` and `sqlite3.Connection` announce. They cannot be replaced, so the guard refuses them.
OPENING_EVENTS = frozenset({"open", "sqlite3.connect"})

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NEVER_FOLLOW = frozenset({"lstat", "readlink", "lchmod", "lchown", "lchflags", "mkdir", "mkfifo", "mknod"})
_DATABASE_SUFFIXES = ("-wal", "-journal", ".db", ".dir", ".pag")  # of the files that SQLite and dbm keep beside one

_Function = Callable[..., Any]


class Redirector:
    """Each handler takes the real function, then that function's own parameters under their own names."""

    def __init__(self, shadow: Shadow, recorder: Recorder, has_landlock: bool) -> None:
        self._shadow = shadow
        self._recorder = recorder
        self._has_landlock = has_landlock
        self._inside: set[int] = set()  # the threads that are in the shadow's own code, which needs the real files

    def install(self) -> None:
        handlers: dict[_Function, dict[str, str]] = {
            self._read: {"os": "stat lstat access readlink chdir getxattr listxattr statvfs"},
            self._change: {
                "os": "chmod lchmod chown lchown chflags lchflags utime setxattr removexattr "
                "truncate mkdir mkfifo mknod"
            },
            self._change_open_file: {"os": "fchmod fchown"},
            self._remove: {"os": "remove unlink rmdir"},
            self._rename: {"os": "rename replace"},
            self._link: {"os": "link symlink"},
            self._list: {"os": "listdir scandir"},
            self._open_descriptor: {"os": "open"},
            self._open: {"io": "open"},
            self._open_sqlite: {"sqlite3": "connect"},
            self._open_dbm: {"_dbm": "open", "_gdbm": "open"},
        }
        replacements = {}
        for handler, modules in handlers.items():
            for module, names in modules.items():
                for name in names.split():
                    with contextlib.suppress(ImportError, AttributeError):  # not every system has them all
                        real = getattr(importlib.import_module(module), name)
                        replacements[real] = self._outside_only(handler, real)
        patching.replace_everywhere(replacements)

    def escapes(self, event: str, arguments: tuple[Any, ...], caller: FrameType | None) -> bool:
        """Whether one of the `OPENING_EVENTS` is about to let code change a real file."""
        path = arguments[0]
        if isinstance(path, int) or (caller and caller.f_globals is globals()):
            return False
        if (not arguments[2] & _WRITING) if event == "open" else path in ("", ":memory:"):
            return False
        with self._real_files():
            return not self._shadow.is_scratch(os.path.realpath(os.fsdecode(path)))

    def _outside_only(self, handler: _Function, real: _Function) -> _Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            return real(*args, **kwargs) if threading.get_ident() in self._inside else handler(real, *args, **kwargs)

        return call

    @contextlib.contextmanager
    def _real_files(self, changing: Any = None, reading: Any = None) -> Iterator[None]:
        """Run the shadow's code. An error names the path that the caller gave, and copying takes no time."""
        is_nested = threading.get_ident() in self._inside
        self._inside.add(threading.get_ident())
        try:
            with contextlib.nullcontext() if changing is None else self._recorder.off_the_clock():
                yield
        except OSError as error:
            error.filename = _plain(changing or reading or "")
            raise
        finally:
            if not is_nested:
                self._inside.discard(threading.get_ident())

    def _resolve(self, path: Any, folder: int | None = None, follow: bool = True) -> str:
        return self._shadow.resolve(path if isinstance(path, int) else os.fsdecode(path), folder, follow)

    def _resolve_to_change(self, path: Any, folder: int | None = None, follow: bool = True) -> str:
        resolved = self._resolve(path, folder, follow)
        if not self._shadow.is_scratch(resolved):
            self._shadow.note(os.fsdecode(path))
            self._recorder.changed_files.add(resolved)
            # Imports keep a folder's listing until the real folder changes.
            sys.path_importer_cache.pop(os.path.dirname(resolved), None)
        return resolved

    def _may_differ(self, path: Any) -> bool:
        if isinstance(path, str):
            return self._shadow.may_differ(path)
        return isinstance(path, (bytes, os.PathLike)) and self._shadow.may_differ(os.fsdecode(path))

    def _read(self, real: _Function, path: Any = None, *args: Any, **options: Any) -> Any:
        if not self._may_differ(path):
            return real(path, *args, **options)
        with self._real_files(reading=path):
            found = self._shadow.find(self._resolve(path, options.pop("dir_fd", None), _follows(real, options)))
            return real(os.fsencode(found) if isinstance(path, bytes) else found, *args, **options)

    def _change(self, real: _Function, path: Any, *args: Any, **options: Any) -> Any:
        if isinstance(path, int):
            return self._change_open_file(real, path, *args, **options)
        with self._real_files(path):
            resolved = self._resolve_to_change(path, options.pop("dir_fd", None), _follows(real, options))
            return real(self._shadow.claim(resolved), *args, **options)

    def _change_open_file(self, real: _Function, fd: int, *args: Any, **options: Any) -> None:
        """Even a descriptor that was opened to read lets a file's mode and owner be changed."""
        with self._real_files(fd):
            if self._shadow.is_scratch(path_of(fd)):
                real(fd, *args, **options)

    def _remove(self, real: _Function, path: Any, *, dir_fd: int | None = None) -> None:
        with self._real_files(path):
            self._shadow.remove(self._resolve_to_change(path, dir_fd, follow=False), real.__name__ == "rmdir")

    def _rename(
        self, real: _Function, src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None
    ) -> None:
        with self._real_files(src):
            source = self._resolve_to_change(src, src_dir_fd, follow=False)
            self._shadow.rename(source, self._resolve_to_change(dst, dst_dir_fd, follow=False))

    def _link(self, real: _Function, src: Any, dst: Any, *args: Any, **options: Any) -> None:
        with self._real_files(dst):
            if real.__name__ == "link":  # a hard link to the real file would let it be written
                src = self._shadow.claim(self._resolve_to_change(src, options.get("src_dir_fd")))
            folder = options.get("dst_dir_fd", options.get("dir_fd"))
            real(src, self._shadow.claim(self._resolve_to_change(dst, folder, follow=False)))

    def _list(self, real: _Function, path: Any = None) -> Any:
        given = "." if path is None else _plain(path)
        with self._real_files(reading=given):
            resolved = self._resolve(given)
            has_changed = self._shadow.has_changed_inside(resolved)
            if not has_changed and os.path.exists(given):
                return real(path)
            entries = self._shadow.entries(resolved)
        spell = os.fsencode if isinstance(given, bytes) else str
        if real.__name__ == "listdir":
            return [spell(name) for name in entries]
        folder = "" if isinstance(given, int) else given
        return _Listing(_Entry(entry, folder, spell(name)) for name, entry in entries.items())

    def _open_descriptor(self, real: _Function, path: Any, flags: int, mode: int = 0o777, **options: Any) -> Any:
        is_writing = flags & _WRITING
        if not is_writing and not self._may_differ(path):
            return real(path, flags, mode, **options)
        where = path, options.get("dir_fd"), not flags & (os.O_NOFOLLOW | os.O_EXCL)
        if not is_writing:
            with self._real_files(reading=path):
                return real(self._shadow.find(self._resolve(*where)), flags)
        with self._real_files(path):
            is_emptied = flags & os.O_TRUNC and not flags & os.O_EXCL
            return real(self._shadow.claim(self._resolve_to_change(*where), not is_emptied), flags, mode)

    def _open(self, real: _Function, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        """Through an opener, so that the file keeps the name that the caller gave."""
        if not options.get("opener") and (mode not in ("r", "rb", "rt") or self._may_differ(file)):
            options["opener"] = functools.partial(os.open, mode=0o666)
        return real(file, mode, *args, **options)

    def _open_sqlite(self, real: _Function, database: Any, *args: Any, **options: Any) -> Any:
        name = os.fsdecode(database)
        if not name.startswith("file:"):
            database = database if name in ("", ":memory:") else self._claim_database(name)
        elif (uri := urlsplit(name)).path not in ("", ":memory:") and "mode=memory" not in uri.query:
            database = f"file:{quote(self._claim_database(unquote(uri.path)))}?{uri.query}"
        connection = real(database, *args, **options)
        if not self._has_landlock:
            connection.set_authorizer(self._refuse_other_databases)
        return connection

    def _refuse_other_databases(self, action: int, name: str | None, *_: object) -> int:
        """`ATTACH` and `VACUUM INTO` open files from SQL."""
        if action != sqlite3.SQLITE_ATTACH or name in ("", ":memory:"):
            return sqlite3.SQLITE_OK
        self._recorder.intercept("file write", os.path.basename(name or ""), "blocked")
        return sqlite3.SQLITE_DENY

    def _open_dbm(self, real: _Function, filename: Any, *args: Any) -> Any:
        return real(self._claim_database(os.fsdecode(filename)), *args)

    def _claim_database(self, name: str) -> str:
        with self._real_files(name):
            resolved = self._resolve(name)
            if not os.path.isdir(self._shadow.find(os.path.dirname(resolved))):
                return self._shadow.find(resolved)  # the database will say so in its own words
            for suffix in _DATABASE_SUFFIXES:
                self._shadow.claim(self._resolve(resolved + suffix))
            return self._shadow.claim(resolved)


class _Entry:
    """An `os.DirEntry` under the path that the caller used."""

    def __init__(self, entry: os.DirEntry[str], folder: Any, name: Any) -> None:
        self._entry = entry
        self.name = name
        self.path = os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)


class _Listing(contextlib.AbstractContextManager["_Listing"]):
    """What `os.scandir` returns."""

    def __init__(self, entries: Iterator[_Entry]) -> None:
        self._entries = entries

    def __iter__(self) -> _Listing:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __exit__(self, *error: object) -> None:
        return None

    close = __exit__


def _follows(real: _Function, options: dict[str, Any]) -> bool:
    return real.__name__ not in _NEVER_FOLLOW and options.get("follow_symlinks", True)


def _plain(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, os.PathLike) else path
