"""What is kept of checking one file: plain data, for the cache and for passing between processes."""

from __future__ import annotations

from typing import Any, NamedTuple


class Result(NamedTuple):
    is_parsed: bool  # by Airflow
    questions: tuple[str, ...]  # to the file system; the result holds while their answers do
    claims: dict[str, list[Any]]  # by rule, each with the fields of a Claim
    dags: tuple[Any, ...]  # (id, span)
    modules: tuple[str, ...]
    imports: tuple[str, ...]  # the names of those that the file imports itself
    comments: tuple[Any, ...]  # the suppressions in those modules
    unresolved: tuple[Any, ...]  # (span, note)
    secrets: tuple[str, ...]
