"""The Airflow home of a guarded run, in which a DAG finds the project's files as it does when deployed."""

from __future__ import annotations

import os
from pathlib import Path

from dagcheck.records import NamedTuple

# The homes of the official image, of Astro and MWAA, and of Cloud Composer, which DAGs often spell out.
_DEPLOYED_HOMES = ("/opt/airflow", "/usr/local/airflow", "/home/airflow/gcs")


class Home(NamedTuple):
    path: Path
    config: Path | None

    def deployed_at(self, mounts: dict[str, str]) -> dict[str, str]:
        """The project's own mounts, and the usual homes that those say nothing about."""
        unused = (home for home in _DEPLOYED_HOMES if not any(Path(path).is_relative_to(home) for path in mounts))
        return mounts | {folder: str(self.path) for folder in unused if not os.path.lexists(folder)}


def find_home(root: Path, dag_folder: Path, scratch: Path) -> Home:
    """A real folder if one has it all, or else a new one with links to the DAG folder and to what lies around it."""
    around = [folder for folder in dag_folder.parents if folder.is_relative_to(root)] or [root]
    named = Path(os.environ.get("AIRFLOW_HOME") or scratch / "absent").expanduser().resolve()
    folders = list(dict.fromkeys([*around, *[named] * named.is_dir()]))
    if dag_folder.resolve().is_relative_to(named):
        path = named
    elif len(folders) == 1 and dag_folder == folders[0] / "dags":
        path = folders[0]
    else:
        path = scratch / "home"
        path.mkdir()
        links = {entry.name: entry for folder in reversed(folders) for entry in folder.iterdir()}
        for name, target in (links | {"dags": dag_folder}).items():
            (path / name).symlink_to(target)
    configs = (path / "airflow.cfg", path / "config" / "airflow.cfg")
    return Home(path, next(filter(os.path.isfile, configs), None))
