"""Judgements about a file from its bytes alone."""

from __future__ import annotations

import re

from dagcheck.project.types import Airflow


def might_contain_dag(content: bytes, airflow: Airflow) -> bool:
    """Airflow's safe-mode test: whether any release that the project may run on would parse this file."""
    content = content.lower()
    return b"airflow" in content and (b"dag" in content or (airflow.newest >= (3, 0) and b"asset" in content))


def builds_dag(content: bytes) -> bool:
    """Whether the code seems to build a DAG. Far stricter than safe mode, so that it can tell where DAGs are kept."""
    sign = (
        rb"(?m)^(?![ \t]*def )[^#\n]*(?:\bDAG\(|@(?:\w+\.)*(?:dag|asset(?:\.multi)?)(?![\w.])|\bglobals\(\)"
        rb"|\w(?<!trigger)(?<!pause)(?<!delete)(?<!list)(?<!run)_dags?\()"
    )
    return b"airflow" in content.lower() and re.search(sign, content) is not None
