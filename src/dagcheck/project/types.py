"""What is known about a project before any of its code is read. Paths are relative to the root, with `/`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from dagcheck.findings import Level
from dagcheck.project.paths import is_within
from dagcheck.project.policies import Ban, Policy
from dagcheck.project.tree import Disk, Tree
from dagcheck.records import NamedTuple

Version = tuple[int, int]
# What makes a folder a DAG folder. "stated": a setting or a file of the deployment. "evident": its name, or DAG files
# directly in it. "guessed": only that DAG files lie below it, whose folders may as well be deployed one by one.
Basis = Literal["stated", "evident", "guessed"]


class Airflow(NamedTuple):
    """The Airflow releases that the project may run on. Only what is wrong in all of them is reported."""

    oldest: Version  # equal to `newest` when the exact release is known
    newest: Version
    source: str  # what told us: "--airflow-version", "requirements.txt", "imports"; empty if nothing did
    may_be_1: bool = False  # the index lacks Airflow 1's names, and its tasks took any keyword


class Pin(NamedTuple):
    name: str  # of a distribution, in lower case with `-`: "apache-airflow-providers-ssh"
    specifier: str  # as `packaging` reads it: "==3.1.0", ">=2,<4"


class Python(NamedTuple):
    """The releases of Python that the project may run on."""

    oldest: Version
    newest: Version


class Requirements(NamedTuple):
    """What the project's requirements, lock files and images say is installed beside Airflow."""

    pins: tuple[Pin, ...] = ()  # of Airflow's providers and a few libraries; sorted, one for each name
    names: tuple[str, ...] = ()  # every distribution that is named, sorted and spelt as in `Pin`
    python: Python | None = None


class Cluster(NamedTuple):
    """Airflow configuration that changes what a DAG file means. None stands for Airflow's own default."""

    catchup: bool | None = None
    max_active_runs: int | None = None
    task_timeout: float | None = None  # seconds, as are the other times
    sensor_timeout: float | None = None
    default_deferrable: bool = False
    safe_mode: bool = True
    ignore_syntax: Literal["regexp", "glob"] | None = None
    parse_interval: float = 30
    parsing_processes: int = 2
    import_timeout: float = 30
    secrets_cache: bool = False
    max_active_tasks: int | None = None
    owner: str | None = None
    queue: str | None = None
    retries: int | None = None
    retry_delay: float | None = None
    weight_rule: str | None = None
    email_on_failure: bool | None = None
    email_on_retry: bool | None = None
    changed_by_policy: tuple[str, ...] = ()  # the arguments that a cluster policy assigns; "*" if its code is elsewhere


class Settings(NamedTuple):
    """The user's choices, with flags applied and every rule spelt by its name."""

    levels: Mapping[str, Level] = MappingProxyType({})  # the rules that are on, each with its level
    per_path_ignores: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # gitignore-style pattern to rules
    fail_on: Level = "warning"
    costly_calls: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # kind of cost to call patterns
    heavy_imports: tuple[str, ...] = ()
    environment_variables: tuple[str, ...] = ()  # fnmatch patterns of Variable keys that the environment supplies
    policies: tuple[Policy, ...] = ()
    bans: tuple[Ban, ...] = ()


class Skipped(NamedTuple):
    """Something in a DAG folder that could not be searched for DAG files."""

    path: str
    reason: str  # "cannot be listed: Permission denied"


class Package(NamedTuple):
    """A folder that is imported by a name which no import root gives it, as when it is deployed under another."""

    name: str  # dotted
    folder: str


class Mount(NamedTuple):
    source: str  # a file or folder of the project
    target: str  # its absolute path where Airflow runs


class DagFolder(NamedTuple):
    """One folder that an Airflow deployment scans."""

    path: str  # "" is the root
    import_roots: tuple[str, ...]  # in search order
    # The `.py` files that `.airflowignore` leaves, sorted, before safe mode. A zip member is "dags/a.zip/member.py".
    files: tuple[str, ...]
    skipped: tuple[Skipped, ...] = ()  # each is an unreadable-file finding
    packages: tuple[Package, ...] = ()
    mounts: tuple[Mount, ...] = ()
    basis: Basis = "stated"
    installed: tuple[str, ...] = ()  # the top-level names that pip has put into it
    namesakes: tuple[str, ...] = ()  # packages of the project that seem to share a name with the one that is imported


class Project(NamedTuple):
    root: Path  # absolute
    folders: tuple[DagFolder, ...]  # one that lies inside another comes first, and has its files to itself
    airflow: Airflow
    cluster: Cluster
    settings: Settings
    requirements: Requirements = Requirements()
    source: Tree | None = None  # of the files, if it is not the disk
    inputs: frozenset[str] = frozenset()  # the settings, requirements, Dockerfiles and such that all this was read from
    warnings: tuple[str, ...] = ()  # for the user, about the project as a whole

    @property
    def tree(self) -> Tree:
        return self.source or Disk(self.root)

    @property
    def commit(self) -> str | None:
        return self.tree.commit

    def folder_of(self, path: str) -> DagFolder | None:
        return next((folder for folder in self.folders if is_within(path, folder.path)), None)
