from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagcheck.project.paths import is_within
from dagcheck.project.types import Project
from dagcheck.rules._base import Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    if (
        snapshot.dags
        or snapshot.may_hide_dags
        or snapshot.has_slipped
        or not snapshot.was_read
        or ".zip/" in snapshot.path
    ):
        return
    folder = next(folder.path for folder in project.folders if is_within(snapshot.path, folder.path))
    path = snapshot.path.removeprefix(f"{folder}/")
    # Both are anchored: a bare name would also hide other files, and with them their DAGs.
    lines = {"regexp": "^" + re.escape(path).replace("\\.", ".") + "$", "glob": "/" + re.sub(r"([*?[])", r"\\\1", path)}
    oldest, newest = project.airflow.oldest, project.airflow.newest
    syntax = project.cluster.ignore_syntax or ("regexp" if newest < (3, 0) else "glob" if oldest >= (3, 0) else None)
    line = f"`{lines[syntax]}`" if syntax else f"`{lines['regexp']}` (Airflow 2) or `{lines['glob']}` (Airflow 3)"
    help = f"add the line {line} to {posixpath.join(folder, '.airflowignore')}; other files can still import it"
    yield Draft(snapshot.start, "Airflow parses this file again and again, and it makes no DAG", help)


RULE = Rule("DAG112", "needless-parse", "note", "Airflow parses a file that makes no DAG", check)
