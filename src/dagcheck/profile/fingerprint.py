"""A digest of all that a file's timing depends on, for `--skip-unchanged`."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection
from pathlib import Path

from dagcheck import __version__
from dagcheck.profile.interpreter import Interpreter
from dagcheck.profile.worker.protocol import Check, Parse, Plan


class Fingerprinter:
    def __init__(self, interpreter: Interpreter, plan: Plan, check: Check) -> None:
        self._root = Path(plan["root"])
        self._sites = check["sites"]
        self._digests: dict[str, str] = {}
        configuration = sorted(item for item in os.environ.items() if item[0].startswith("AIRFLOW"))
        fields = list(Parse.__annotations__)  # a stored result of another shape is never reused
        self._shared = _digest(
            json.dumps([__version__, fields, interpreter, plan["variables"], configuration]).encode()
        )

    def read(self, inputs: Collection[str]) -> None:
        """Each input is read once, so one that is read before a parse and edited during it counts as changed."""
        for path in set(inputs) - self._digests.keys():
            self._digests[path] = _digest(_content(self._root / path))

    def of(self, parse: Parse) -> str:
        inputs = parse["inputs"]
        self.read(inputs)
        environment = [os.environ.get(name) for name in parse.get("environment", ())]  # the first release kept none
        sites = [site for site in self._sites if site["path"] in inputs]
        files = [(path, self._digests[path]) for path in inputs]
        return _digest(json.dumps([self._shared, sites, files, environment]).encode())


def _content(path: Path) -> bytes:
    try:
        if path.is_dir():
            names = sorted(name for name in os.listdir(path) if not name.startswith((".dagcheck", "__pycache__")))
            return os.fsencode("/".join(names))
        return b"file:" + path.read_bytes() if path.is_file() else b"absent"
    except OSError:
        return b"unreadable"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
