"""Advice about the keywords of DAGs and tasks, which no release's source gives."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Literal

from dagcheck.datafiles import load
from dagcheck.spelling import near_miss

CURRENT_NAMES = {"concurrency": "max_active_tasks", "task_concurrency": "max_active_tis_per_dag"}
_MISNAMED = {"retry": "retries", "email_on_fail": "email_on_failure", "catchup_by_default": "catchup"}


def keyword_advice(owner: Literal["dag", "task", "trigger-rules"]) -> Mapping[str, str]:
    """For each keyword or rule that has gone, what to use in its place. Empty if it is simply to be deleted."""
    advice: Mapping[str, str] = load("api/data/advice.toml")[owner]
    return advice


def meant_keyword(name: str, choices: Collection[str]) -> str | None:
    return _MISNAMED[name] if _MISNAMED.get(name) in choices else near_miss(name, choices)
