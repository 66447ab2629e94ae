from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import islice
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.paths import is_within
from dagcheck.project.types import Basis, Project
from dagcheck.records import NamedTuple
from dagcheck.rules._base import Claim, Draft, Rule
from dagcheck.snapshot.sites import is_certain

if TYPE_CHECKING:
    from dagcheck.snapshot.dags import Dag
    from dagcheck.snapshot.files import Snapshot

_ENVIRONMENTS = frozenset(
    {"dev", "development", "local", "sandbox", "test", "testing", "qa", "uat"}
    | {"stg", "stage", "staging", "preprod", "nonprod", "prd", "prod", "production"}
)
_RELEASE = r"(?<![^/])(?:\d+\.\d[\d.]*|(?:airflow|mwaa|composer)[_-]?v?\d[\d._]*)(?![^/])"  # as a folder's name
_SAMPLES = frozenset({"example", "examples", "sample", "samples", "template", "templates", "test", "tests"})
# Where each DAG has a folder, all their files may have one of these names. Two with one id are then a slip, and not
# a copy for another deployment. More are taken for a template, whose id is filled in later.
_STOCK_NAMES = frozenset({"__init__.py", "dag.py", "dags.py", "main.py", "pipeline.py", "workflow.py"})
_IF_TOGETHER = (
    "if one Airflow loads both, give each DAG an id of its own; if not, list the DAG folders in `dag-folders`"
)


class _Data(NamedTuple):
    is_conditional: bool
    is_repeated: bool  # in its own file
    basis: Basis
    dag_folder: str


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    """Every DAG is a claim to its id."""
    folder = project.folder_of(snapshot.path)
    assert folder
    # Before Airflow 2.4, importing a file does not hand its DAGs on.
    registers = project.airflow.oldest >= (2, 4) and not project.airflow.may_be_1
    by_id: dict[str, list[Dag]] = {}
    for dag in snapshot.found_dags:
        if dag.dag_id and (registers or dag.site.module == snapshot.path):
            by_id.setdefault(dag.dag_id, []).append(dag)
    for dag_id, dags in by_id.items():
        for dag in dags:
            is_repeated = any(other is not dag and dag.site.coexists(other.site) for other in dags)
            is_conditional = not is_certain(dag.site.guard)
            yield Draft(dag.site, "", "", dag_id, data=_Data(is_conditional, is_repeated, folder.basis, folder.path))


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    by_id: dict[str, list[Claim]] = {}
    for claim in claims:
        by_id.setdefault(claim.subject, []).append(claim)
    for same in by_id.values():
        clash = partial(_clash, _STOCK_NAMES if len(same) == 2 else ())
        for claim in same if len(same) > 1 else ():
            if rivals := list(islice((other for other in same if clash(claim, other) and _is_sure(claim, other)), 5)):
                yield _worded(claim, rivals)
            elif rivals := list(islice((other for other in same if clash(claim, other)), 5)):
                yield _worded(claim, rivals)._replace(level="warning", help=_IF_TOGETHER)


def _clash(stock_names: Container[str], one: Claim, other: Claim) -> bool:
    if one.dag_file == other.dag_file:
        return one is not other and one.data.is_repeated and other.data.is_repeated
    may_exclude_each_other = one.data.is_conditional and other.data.is_conditional
    # Where a folder named `dags` is divided by environment, it is as often deployed whole.
    is_namesake = basename(one.dag_file) == basename(other.dag_file) not in stock_names
    is_copy = basename(one.data.dag_folder) != "dags" and (is_namesake or _differ_in_environment(one, other))
    return not may_exclude_each_other and (not is_copy or _is_sure(one, other))


def _is_sure(one: Claim, other: Claim) -> bool:
    """Whether one Airflow surely loads both files."""
    if one.data.basis == "stated":
        return True
    if _SAMPLES & (_folder_words(one) | _folder_words(other)):
        return False
    if dirname(one.dag_file) == dirname(other.dag_file):
        return True
    outer, inner = sorted((dirname(one.dag_file), dirname(other.dag_file)))
    is_divided = one.data.basis == "guessed" and (outer == one.data.dag_folder or not is_within(inner, outer))
    return not (is_divided or _differ_in_environment(one, other))


def _differ_in_environment(one: Claim, other: Claim) -> bool:
    """A folder for one release of Airflow is one too."""
    ours, theirs = (_folder_words(claim) & _ENVIRONMENTS for claim in (one, other))
    return bool(ours - theirs and theirs - ours) or _releases(one) != _releases(other)


def _releases(claim: Claim) -> set[str]:
    return set(re.findall(_RELEASE, _subfolder(claim)))


def _folder_words(claim: Claim) -> set[str]:
    return set(re.split(r"[/_.-]", _subfolder(claim)))


def _subfolder(claim: Claim) -> str:
    return dirname(claim.dag_file).removeprefix(claim.data.dag_folder).lower()


def _worded(claim: Claim, rivals: list[Claim]) -> Claim:
    elsewhere = sorted({rival.span for rival in rivals} - {claim.span})
    help = "give each DAG an id of its own; Airflow keeps one of them and reports nothing"
    if elsewhere:
        where = "is used by another DAG too"
    elif files := sorted({rival.dag_file for rival in rivals} - {claim.dag_file}):
        where = f"is made both by {min(claim.dag_file, files[0])} and by {max(claim.dag_file, files[0])}"
        if any(link.is_import for each in (claim, *rivals) for link in each.chain or ()):
            help = "importing a file makes its DAGs again; move what is shared into a module that makes no DAG"
    else:
        where = "is given to more than one DAG here"
    related = tuple(Link(span, "has the same id") for span in elsewhere)
    return claim._replace(message=f"the DAG id `{claim.subject}` {where}", help=help, related=related)


RULE = Rule("DAG201", "duplicate-dag-id", "error", "Two DAGs have the same id", check, reconcile=reconcile)
