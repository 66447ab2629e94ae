"""What a function takes, and whether a call fits it. The project's functions and the libraries' share this."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from dagcheck.records import NamedTuple


class Mismatch(NamedTuple):
    """Why a call raises TypeError."""

    kind: Literal["unexpected", "repeated", "surplus", "missing"]
    names: tuple[str, ...] = ()  # none for a surplus of positional arguments


class Signature(NamedTuple):
    positional: tuple[str, ...] = ()  # the parameters that can be passed by position, in order
    keywords: tuple[str, ...] = ()  # those that can be passed by name
    required: tuple[str, ...] = ()  # those without a default
    star: str | None = None  # the name of `*args`
    double_star: str | None = None

    def mismatch(self, count: int, names: Collection[str], is_open: bool = False) -> Mismatch | None:
        """For `count` positional arguments and these keywords. An open call may pass more, so nothing is missing."""
        return _mismatch(self, count, tuple(names), is_open)

    def without_receiver(self) -> Signature:
        """As a method is called on its instance."""
        first = self.positional[:1]
        return self._replace(
            positional=self.positional[1:],
            keywords=tuple(name for name in self.keywords if name not in first),
            required=tuple(name for name in self.required if name not in first),
        )


@lru_cache(maxsize=4096)  # a line in a loop calls in the same way each time
def _mismatch(signature: Signature, count: int, names: tuple[str, ...], is_open: bool) -> Mismatch | None:
    positional, keywords, required, star, double_star = signature
    filled = positional[:count]
    if not double_star and (unexpected := tuple(name for name in names if name not in keywords)):
        return Mismatch("unexpected", unexpected)
    if repeated := tuple(name for name in filled if name in names and name in keywords):
        return Mismatch("repeated", repeated)
    if count > len(positional) and not star:
        return Mismatch("surplus")
    missing = tuple(name for name in required if name not in filled and not (name in names and name in keywords))
    return Mismatch("missing", missing) if missing and not is_open else None
