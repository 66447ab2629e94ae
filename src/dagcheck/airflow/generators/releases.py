"""Which release of a generator the project runs."""

from __future__ import annotations

from functools import cache

from dagcheck.airflow.state import state_of
from dagcheck.evaluate.machine import Machine
from dagcheck.project.readers.specifiers import allowed_releases
from dagcheck.project.types import Version

_POSSIBLE = [(major, minor) for major in range(3) for minor in range(30)]


def is_before(m: Machine, distribution: str, release: Version) -> bool | None:
    """None if the requirements allow releases on both sides of it."""
    pins = state_of(m).library.project.requirements.pins
    return _is_before(tuple(pin.specifier for pin in pins if pin.name == distribution), release)


@cache
def _is_before(pins: tuple[str, ...], release: Version) -> bool | None:
    for oldest, newest in allowed_releases(pins, _POSSIBLE):
        return True if newest < release else False if oldest >= release else None
    return None
