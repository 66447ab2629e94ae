"""The JSON that passes between dagcheck and the worker. Paths are relative to the project root unless they say not.

The worker reads a `Plan` from a file. Once Airflow is loaded it prints `{"guard": Guard}` or `{"error": why}`,
then a `Parse` on each line. It stops, with all that it started, as soon as its standard input closes.
"""

from __future__ import annotations

from typing import Literal, TypedDict

# "stopped" is by the guard: the file could not go on with what it was given in place of the real thing.
Outcome = Literal["ok", "stopped", "failed", "timeout", "crashed"]
Guard = Literal["kernel", "python", "off"]  # the lowest level at which connections are refused
Line = tuple[str, int]

STARTUP_SECONDS = 300  # the longest that loading Airflow, its providers and the project's plugins may take


class Site(TypedDict):
    """An import or call to count and time. Lines and columns are as in a finding."""

    id: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    subject: str
    kind: Literal["import", "remote", "local"]  # "remote" reaches a server when it works


class Plan(TypedDict):
    root: str  # absolute, as are the next two
    scratch: str
    import_roots: list[str]
    files: list[str]  # to measure
    neighbours: list[str]  # every file of the DAG folder, for the pre-import
    sites: list[Site]
    variables: dict[str, str]
    secrets: list[str]  # the credentials that are written in the code
    live: bool
    fork: bool
    jobs: int
    repeats: int
    timeout: float


class Tally(TypedDict):
    """What one site cost in one parse."""

    calls: int
    seconds: float
    cpu_seconds: float
    stood_in: bool  # a call was blocked or stubbed, so the times are not its real cost
    imported: bool  # it loaded a module that was not loaded yet
    raised: bool


class LineTime(TypedDict):
    path: str
    line: int
    seconds: float
    cpu_seconds: float


class Interception(TypedDict):
    """The calls from one line that did not reach the real thing."""

    path: str
    line: int
    kind: str  # "network", "process", "metadata database", "Variable", "Variable write" or "Connection"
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
    serialize_seconds: float
    dags: list[str]
    tasks: int
    sites: dict[str, Tally]
    lines: list[LineTime]  # the time that no site accounts for
    interceptions: list[Interception]
    inputs: list[str]  # the project's files and folders that it read
    output_bytes: int


def empty_parse(path: str) -> Parse:
    return Parse(
        path=path,
        outcome="ok",
        error=None,
        error_at=None,
        seconds=None,
        cpu_seconds=0,
        serialize_seconds=0,
        dags=[],
        tasks=0,
        sites={},
        lines=[],
        interceptions=[],
        inputs=[],
        output_bytes=0,
    )
