from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.rules._base import Claim, Draft, Rule
from dagcheck.rules._ids import ANYTHING, Pattern, pattern_of
from dagcheck.spelling import edits, fits

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


class Made(NamedTuple):
    """A DAG. The claim's subject is its id, if that is known."""

    function: str = ""  # that makes it
    pattern: Pattern | None = None  # of an id that is not known


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.rules._links import links

    if (snapshot.may_hide_dags and not snapshot.dags) or snapshot.is_cut_short or not snapshot.was_read:
        yield Draft(snapshot.start, "", "", data=Made(pattern=ANYTHING))
    for dag in snapshot.dags:
        function = dag.site.trail.name if dag.site.trail.caller else ""
        made = Made(function, None if dag.dag_id else pattern_of(dag.pattern))
        yield Draft(dag.site, "", "", dag.dag_id or "", data=made)
        for link in links(dag, project):
            yield from (Draft(site, "", "", name) for name, site in link.dags if link.is_plain)


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    dags = {claim.subject: claim for claim in claims if claim.data and claim.subject}
    patterns = {claim.data.pattern for claim in claims if claim.data and claim.data.pattern}
    absent: dict[str, list[Claim]] = {}
    for claim in claims:
        if not claim.data and claim.subject not in dags:
            absent.setdefault(claim.subject, []).append(claim)
    for name, askers in absent.items():
        if any(fits(name, pattern) for pattern in patterns if any(pattern)):
            continue
        # A DAG of whose id nothing is known may well have one like its neighbours', but hardly their file's name.
        trusts_spelling = all(map(any, patterns))
        for dag in sorted(dags.values(), key=lambda dag: abs(len(dag.subject) - len(name))):
            if help := _other_name(name, dag) or (trusts_spelling and _misspelling(name, dag.subject)):
                message, related = f"no DAG in this project has the id `{name}`", (Link(dag.span, "is that DAG"),)
                yield from (each._replace(message=message, help=help, related=related) for each in askers)
                break


def _other_name(name: str, dag: Claim) -> str:
    stem = dag.dag_file.rpartition("/")[2].removesuffix(".py")
    if name in (stem, stem.removesuffix("_dag"), stem.removeprefix("dag_")):
        return f"that is the name of a file; its DAG's id is `{dag.subject}`"
    return f"that is the name of a function; its DAG's id is `{dag.subject}`" if name == dag.data.function else ""


def _misspelling(name: str, dag_id: str) -> str:
    """Ids that differ in a number or in a short word, as `load_eu` and `load_us` do, are a family and no slip."""
    words, meant = _words(name), _words(dag_id)
    if "".join(words) != "".join(meant) and not _is_one_word_apart(*sorted((words, meant), key=len)):
        pairs = [pair for pair in zip(words, meant, strict=False) if pair[0] != pair[1]]
        if len(words) != len(meant) or len(pairs) != 1:
            return ""
        ((word, right),) = pairs
        if len(right) < 4 or right.isdigit() or edits(word, right, 1) > 1:
            return ""
    return f"did you mean `{dag_id}`?"


@lru_cache(maxsize=4096)
def _words(dag_id: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", dag_id.lower())


def _is_one_word_apart(shorter: list[str], longer: list[str]) -> bool:
    """Only for ids so long that another repository would hardly share the rest."""
    extra = (index for index, word in enumerate(longer) if len(word) >= 4 and word.isalpha())
    return len(shorter) >= 5 and any(longer[:index] + longer[index + 1 :] == shorter for index in extra)


RULE = Rule(
    "DAG404",
    "unknown-dag",
    "warning",
    "A trigger or sensor names a near miss of a DAG's id",
    check,
    reconcile=reconcile,
    is_per_subject=True,
)
