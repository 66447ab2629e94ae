"""The JSON that passes between dagcheck and the worker. Paths are relative to the project root unless they say not.

The worker reads a `Plan` from a file and imports Airflow, while dagcheck checks the project. It runs none of the
project's code until one byte on its standard input says that the `Check` is written too. Once all is loaded it prints
its `Guards` or `{"error": why}`. It then answers each line of input, a file's path in JSON, with a line that holds a
`Parse`. It stops, with all that it started, at an empty line or as soon as that input closes.
"""

from __future__ import annotations

from typing import Literal, TypedDict

# "stopped" is by the guard: the file could not go on with what it was given in place of the real thing.
Outcome = Literal["ok", "stopped", "failed", "timeout", "crashed"]
Guard = Literal["kernel", "python", "off"]  # the lowest level at which something is refused
# "remote" reaches a server when it works. "setup" readies a library, and does so even if a side errand is blocked.
SiteKind = Literal["import", "remote", "setup", "local"]
Line = tuple[str, int]
# An import, a call into a library, one that builds DAGs or tasks, the project's own code, or a stage of Airflow's work.
PartKind = Literal["import", "call", "tasks", "code", "airflow"]

LOADING, SERIALIZING = "loading the file and checking its DAGs", "serializing the DAGs"
OWN_IMPORTS = "finding and reading its modules"  # the name of a "code" part that no function accounts for
STARTUP_SECONDS = 300  # the longest that loading Airflow, its providers and the project's plugins may take
CHECK_FILE = "check.json"  # in the scratch folder
BYTECODE_FOLDER = "bytecode"  # in the scratch folder; /a/b.pyc is kept at /a/b.pyc in it


class Site(TypedDict):
    """An import or call to count and time. Lines and columns are as in a finding."""

    id: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    subject: str
    kind: SiteKind


class Guards(TypedDict):
    guard: Guard  # of connections
    file_guard: Guard


class Plan(TypedDict):
    root: str  # absolute, as are the paths of the next five
    scratch: str
    deployed_at: dict[str, str]  # paths that exist only in a deployment, each with the one that stands for it
    import_roots: list[str]
    packages: dict[str, str]  # dotted names, each with the folder that is deployed under it
    copy_of: str | None  # the project's real root, if `root` holds an earlier commit of it
    variables: dict[str, str]
    live: bool
    fork: bool
    jobs: int
    timeout: float


class Check(TypedDict):
    """What `dagcheck check` found."""

    neighbours: list[str]  # every file of the DAG folder, for the pre-import
    dag_files: list[str]  # those that should make a DAG
    sites: list[Site]
    secrets: list[str]  # the credentials that are written in the code


class Tally(TypedDict):
    """What one site cost in one parse."""

    calls: int
    seconds: float
    cpu_seconds: float
    stood_in: bool  # a call was blocked or stubbed, so the times are not its real cost
    imported: bool  # it loaded a module that was not loaded yet
    raised: bool


class Part(TypedDict):
    """The time that one line spent on one thing. The parts of a parse add up to it."""

    path: str  # empty for Airflow's own work
    line: int
    site: str | None
    kind: PartKind
    names: list[str]  # of the module, call, function or stage; a call may have several spellings, the best first
    seconds: float
    cpu_seconds: float
    inside: dict[str, float]  # the seconds in each other library that it loaded or called


class Call(TypedDict):
    """One box of a flame graph."""

    name: str
    path: str  # absolute for a library; empty for an import or a stage
    line: int
    is_project: bool
    seconds: float  # with its calls
    calls: list[Call]  # slowest first


class Interception(TypedDict):
    """The calls from one line that did not reach the real thing."""

    path: str
    line: int
    # "network", "process", "signal", "file write", "metadata database", "Variable", "Variable write" or "Connection"
    kind: str
    target: str  # a host, program or key; empty if it is unknown or secret
    answer: str  # "blocked", "environment", "file", "default", "memory" or "placeholder"
    calls: int


class Parse(TypedDict):
    """One parse of one file."""

    path: str
    outcome: Outcome
    error: str | None
    error_at: Line | None
    seconds: float | None  # None if the process died before it could tell
    cpu_seconds: float
    unqueued_seconds: float  # less the time in which it was ready to run, but other programs had every core
    serialize_seconds: float
    dags: list[str]
    tasks: int
    sites: dict[str, Tally]
    parts: list[Part]
    calls: Call | None
    interceptions: list[Interception]
    inputs: list[str]  # the project's files and folders that it read
    environment: list[str]  # the variables that the project's code read
    changed_files: list[str]  # those that it would have changed; absolute if they are outside the project
    output_bytes: int


def empty_parse(path: str) -> Parse:
    return Parse(
        path=path,
        outcome="ok",
        error=None,
        error_at=None,
        seconds=None,
        cpu_seconds=0,
        unqueued_seconds=0,
        serialize_seconds=0,
        dags=[],
        tasks=0,
        sites={},
        parts=[],
        calls=None,
        interceptions=[],
        inputs=[],
        environment=[],
        changed_files=[],
        output_bytes=0,
    )
