from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dagcheck.project.types import Project
from dagcheck.rules._base import Claim, Draft, Rule
from dagcheck.snapshot.events import DagFunction

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


_LOSSES = {
    "local": ("is in no module-level variable", "build it in a `with` block, or assign it to one"),
    "contained": ("is held only in a container or an object", "build it in a `with` block, or put it in `globals()`"),
    "script": ("is built only when the file runs as `__main__`", "build it at the top level, outside that guard"),
    "rebound": ("is overwritten in its variable", "build it in a `with` block, or give it a variable of its own"),
}


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    """A draft without a message is an alibi: through this file, Airflow does get the DAG or the call."""
    if not snapshot.is_parsed:
        yield from _skipped(snapshot)
        return
    for dag in snapshot.dags:
        if dag.is_found is not False:
            yield Draft(dag.site, "", "", dag.dag_id or "")
        elif dag.loss and not snapshot.has_slipped:
            reason, help = _LOSSES[dag.loss]
            yield Draft(dag.site, f"Airflow never finds {dag.label}, which {reason}", help, dag.dag_id or "")
    for name, is_called, site in snapshot.at_import.of(DagFunction):
        if is_called:
            yield Draft(site, "", "", "@dag")
        elif not snapshot.has_slipped:
            message = f"the `@dag` function `{name}` is never called, so it makes no DAG"
            yield Draft(site, message, f"call it at the top level: `{name}()`", "@dag")


def _skipped(snapshot: Snapshot) -> Iterator[Draft]:
    for dag in snapshot.found_dags:
        if dag.site.module == snapshot.path:
            message = (
                f"Airflow never finds {dag.label}: it skips {snapshot.path}, which lacks the word `airflow` or `dag`"
            )
            help = 'put both words in the file, such as in a docstring: """Airflow DAG for ..."""'
            yield Draft(dag.site, message, help, dag.dag_id or "")


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    alibis: dict[tuple[object, str], set[str]] = {}
    for claim in claims:
        if not claim.message:
            alibis.setdefault((claim.span, claim.subject), set()).add(claim.dag_file)
    for claim in claims:
        files = alibis.get((claim.span, claim.subject), set())
        if claim.message and not (files if claim.subject == "@dag" else files - {claim.dag_file}):
            yield claim


RULE = Rule(
    "DAG202",
    "undiscovered-dag",
    "error",
    "A DAG is defined, but Airflow will never find it",
    check,
    reconcile=reconcile,
    sees_skipped_files=True,
)
