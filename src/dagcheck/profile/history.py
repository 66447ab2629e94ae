"""Past timings, in SQLite. This is the user's data: every later release must open this format whole."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from dagcheck import __version__
from dagcheck.errors import UsageError
from dagcheck.profile.timing import Past, Timing
from dagcheck.records import NamedTuple

DEFAULT_PATH = Path(".dagcheck_history", "timings.sqlite")
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"dagc", "big")

_SCHEMA = (
    """CREATE TABLE timings (
        id INTEGER PRIMARY KEY,
        measured_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
        path TEXT NOT NULL,
        airflow TEXT NOT NULL,
        live INTEGER NOT NULL,
        seconds REAL NOT NULL,
        spread REAL NOT NULL,
        parses INTEGER NOT NULL
    )""",
    "CREATE INDEX timings_by_file ON timings (airflow, live, path)",
    # Each file's last result in full, for --skip-unchanged. Only the release that wrote a row reads it.
    """CREATE TABLE latest (
        path TEXT NOT NULL,
        airflow TEXT NOT NULL,
        live INTEGER NOT NULL,
        dagcheck TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        result TEXT NOT NULL,
        PRIMARY KEY (airflow, live, path)
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_PASTS = """
    SELECT path, seconds, spread, best FROM timings
    JOIN (SELECT max(id) AS id, min(seconds) AS best FROM timings WHERE airflow = ? AND live = ? GROUP BY path)
    USING (id)
"""


class Stored(NamedTuple):
    timing: Timing
    fingerprint: str


class History:
    """The timings from one Airflow release, live or guarded. Those from another set-up would not compare."""

    def __init__(self, path: Path, airflow: str, live: bool) -> None:
        self._path = path
        self._setup = (airflow, live)

    def read(self) -> tuple[dict[str, Past], dict[str, Stored]]:
        """Each file's past times, and its last result."""
        if not os.path.exists(self._path):
            return {}, {}
        with self._transaction("BEGIN") as database:
            if self._is_new(database):
                return {}, {}
            pasts = {path: Past(*times) for path, *times in database.execute(_PASTS, self._setup)}
            rows = database.execute(
                "SELECT result, fingerprint FROM latest WHERE airflow = ? AND live = ? AND dagcheck = ?",
                (*self._setup, __version__),
            )
            results = [Stored(Timing(**json.loads(result), skipped=True), fingerprint) for result, fingerprint in rows]
        return pasts, {stored.timing.path: stored for stored in results}

    def write(self, results: Mapping[str, Stored], reset: bool) -> None:
        """All or nothing, the reset included."""
        with self._transaction("BEGIN IMMEDIATE") as database:
            for statement in _SCHEMA if self._is_new(database) else ():
                database.execute(statement)
            for table in ("timings", "latest") if reset else ():
                database.execute(f"DELETE FROM {table}")
            for path, (timing, fingerprint) in results.items():
                key = (path.encode(errors="backslashreplace").decode(), *self._setup)
                database.execute("DELETE FROM latest WHERE path = ? AND airflow = ? AND live = ?", key)
                if timing.is_ok:
                    database.execute(
                        "INSERT INTO timings (path, airflow, live, seconds, spread, parses) VALUES (?, ?, ?, ?, ?, ?)",
                        (*key, timing.seconds, timing.spread, len(timing.samples)),
                    )
                    result = json.dumps({"parse": timing.parse, "samples": timing.samples})
                    database.execute(
                        "INSERT INTO latest VALUES (?, ?, ?, ?, ?, ?)", (*key, __version__, fingerprint, result)
                    )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            folder = self._path.parent
            if not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
                if folder.name == DEFAULT_PATH.parent.name:
                    (folder / ".gitignore").write_text("*\n")
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as database:
                database.execute(begin)
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError, ValueError) as error:
            raise self._unusable(str(error)) from None

    def _is_new(self, database: sqlite3.Connection) -> bool:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise self._unusable("it is another program's database")
        if version > FORMAT:
            raise self._unusable(f"it has format {version}, from a newer dagcheck")
        return not tables

    def _unusable(self, reason: str) -> UsageError:
        return UsageError(
            f"Cannot use the timing history {self._path}: {reason}. It is left as it was. "
            "Name another file with --history, or pass --no-history."
        )
