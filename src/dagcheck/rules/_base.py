"""What a rule is, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from dagcheck.findings import Claim, Level, Link, Unchecked
from dagcheck.project.types import Project, Version
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.sites import Site

__all__ = ["Claim", "Draft", "Rule"]


class Draft(NamedTuple):
    """A finding as one DAG file sees it."""

    site: Site
    message: str
    help: str
    subject: str = ""
    related: tuple[Link, ...] = ()
    rank: int = 0  # where DAG files see one place differently, the words of the highest rank are shown
    data: Any = None  # for `reconcile` or a fix: tuples, text and numbers only, since it is cached
    level: Level | None = None  # if this case is milder than the rule's level; it never raises it
    # What tells this fault from others with the same place and subject, such as a Variable's key. Baselines store its
    # digest, so it must not change with our wording or the code's layout. None if there is nothing, or it is unknown.
    identity: str | None = None


Check = Callable[["Snapshot", Project], Iterable[Draft]]
Reconcile = Callable[[Sequence[Claim]], Iterable[Claim]]
Conclude = Callable[[Sequence[Claim], Project], Iterable[Claim | Unchecked]]


class Rule(NamedTuple):
    code: str
    name: str
    level: Level | None  # None if it is off by default
    summary: str
    check: Check
    is_cost: bool = False  # its message ends with how many DAG files pay
    since: Version = (2, 0)
    reconcile: Reconcile | None = None  # sees the claims of a whole DAG folder, and yields those that stand
    counts_dags: bool = False  # each draft is about one DAG, which `data` tells from the others built at its place
    is_per_subject: bool = False  # each subject at one place is a finding of its own
    sees_skipped_files: bool = False  # it also checks the files that safe mode skips
    conclude: Conclude | None = None  # like `reconcile`, for the whole project; it also says what it could not judge
    part_of: Callable[[str], str] | None = None  # from a subject, the part of the rule that a comment may name alone
    part: str = ""

    def about(self, subject: str) -> Rule:
        """The rule as suppression comments know it for a finding with this subject."""
        return self._replace(part=self.part_of(subject).lower()) if self.part_of else self

    def is_among(self, names_or_codes: Iterable[str]) -> bool:
        return any(name.lower() in (self.name, self.code.lower(), self.part or self.name) for name in names_or_codes)
