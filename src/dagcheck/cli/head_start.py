"""Guess from their times which modules a check will have to parse, before anything that could know is imported."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dagcheck.project import CACHE_FOLDER, SOURCES
from dagcheck.syntax.ahead import Ahead, can_go_ahead

MAX_FILES = 12  # more are worth a pool of processes
MAX_SIZE = 256 * 1024


def head_start() -> Ahead | None:
    """Begin on the modules that were saved since the last run in the working directory, if they are few."""
    with suppress(OSError, ValueError):
        last_run = os.stat(f"{CACHE_FOLDER}/{SOURCES}").st_mtime_ns
        known = os.fsdecode(_read(f"{CACHE_FOLDER}/{SOURCES}")).split("\0")
        folders = _newer({path.rpartition("/")[0] or "." for path in known}, last_run)
        beside = (f"{at}/{name}".removeprefix("./") for at in folders for name in os.listdir(at) if name[-3:] == ".py")
        saved = list(islice(_newer({*known, *beside}, last_run), MAX_FILES + 1))
        if 0 < len(saved) <= MAX_FILES and can_go_ahead():
            return Ahead({path: _read(path) for path in saved})
    return None


def _newer(paths: set[str], time: int) -> Iterator[str]:
    for path in paths:
        try:
            if os.stat(path).st_mtime_ns > time:
                yield path
        except (FileNotFoundError, NotADirectoryError):
            continue


def _read(path: str) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
        return b""
    with open(path, "rb") as file:
        return file.read(MAX_SIZE)
