"""Which top-level packages are other people's."""

from __future__ import annotations

import sys
from functools import cache, cached_property

from dagcheck.catalogue.costs import Catalogue
from dagcheck.project.types import Requirements

# Airflow brings these, so a project imports them without naming them in its requirements.
_ALWAYS = ("airflow", "pendulum", "jinja2", "sqlalchemy", "requests", "dateutil", "pydantic", "yaml")


class Packages:
    def __init__(self, catalogue: Catalogue, requirements: Requirements) -> None:
        self._catalogue = catalogue
        self._requirements = requirements

    @cached_property
    def _required(self) -> set[str]:
        """A distribution's name is only a hint at what it installs: `python-dotenv`, `PyYAML`."""
        names = set()
        for name in self._requirements.names:
            words = name.removeprefix("apache-airflow-providers-").removeprefix("python-").split("-")
            names |= {"_".join(words), "".join(words), words[0], words[0].removeprefix("py"), "_".join(words[:-1])}
        return names - {"common"}  # a family of providers, and the commonest name for a project's own helpers

    def __contains__(self, name: object) -> bool:
        if not isinstance(name, str):
            return False
        return name in _ALWAYS or name.lower() in self._required or self._catalogue.knows(name)

    def meant_by(self, name: str) -> str | None:
        """Real packages are often one letter longer than another, or end differently, but seldom are misspelt."""
        return next((choice for choice in self._by_initial.get(name[:1], ()) if _is_slip_for(name, choice)), None)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        public = (each for each in sys.stdlib_module_names if each[0] != "_" or each == "__future__")
        choices: dict[str, list[str]] = {}
        for choice in sorted({*public, *_ALWAYS, *(each.replace("-", "_") for each in self._requirements.names)}):
            choices.setdefault(choice[:1], []).append(choice)
        return choices


@cache
def _is_slip_for(name: str, choice: str) -> bool:
    return len(choice) > 3 and 0 <= len(choice) - len(name) <= 1 and name in _slips(choice)


def _slips(word: str) -> set[str]:
    """With two neighbouring letters swapped or, in a long word, one left out; the first letter is right."""
    swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1)}
    last = len(word) if word.endswith("__") else len(word) - 1
    dropped = {word[:at] + word[at + 1 :] for at in range(1, last) if len(word) > 5}
    return (swapped | dropped) - {word}
