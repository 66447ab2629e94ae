"""Read the file that `airflow variables export` writes."""

from __future__ import annotations

import json
from pathlib import Path

from dagcheck.errors import UsageError


def read_variables(path: Path) -> dict[str, str]:
    """Each Variable as the text that `airflow variables import` would store."""
    try:
        exported = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"--variables: cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"--variables: {path} is not JSON: {error}.") from None
    if not isinstance(exported, dict):
        raise UsageError(f"--variables: {path} must hold one JSON object, as `airflow variables export` writes.")
    return {key: _stored(value) for key, value in exported.items()}


def _stored(value: object) -> str:
    if isinstance(value, dict) and value.keys() == {"value", "description"}:
        value = value["value"]
    return value if isinstance(value, str) else json.dumps(value)
