"""For the commit hook: the DAGs that a commit makes vanish although their files stay, which is seldom meant."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from dagcheck.analysis import Analyser
from dagcheck.analysis.claims import CHECK
from dagcheck.report.context import Context


def vanished(before: Analyser, now: Analyser, context: Context) -> Iterator[str]:
    """One sentence for each. The ids are known from the check, so graphs are made only if one is missing."""
    old, new = (
        {(dag.dag_file, dag.dag_id) for result in analyser.made(CHECK).values() for dag in result.dags}
        for analyser in (before, now)
    )
    ids = {dag_id for _, dag_id in new}
    if not any(dag_id not in ids and now.files.kind(path) for path, dag_id in old):
        return
    from dagcheck.graph.changes import changed_dags

    paths = {path for path, _ in old ^ new}
    for change in changed_dags(_graphs(before, paths), _graphs(now, paths), now):
        gone = change.old
        if gone and change.is_sure and gone.dag_id and gone.dag_id not in ids and now.files.kind(gone.file):
            if not change.new:
                why = f": {change.cause.text}" if change.cause else ""
                yield f"this commit removes DAG `{gone.name}` from Airflow, though {context.path(gone.file)} stays{why}"
            elif change.is_renamed:
                yield f"this commit renames DAG `{gone.name}` to `{change.new.name}`, which loses its history of runs"


def _graphs(analyser: Analyser, paths: Collection[str]) -> dict[str, bytes]:
    from dagcheck.graph.product import GRAPHS

    project = analyser.project
    folders = tuple(
        each._replace(files=tuple(path for path in each.files if path in paths)) for each in project.folders
    )
    # With a source of its own, this part of the project does not take the whole one's place in the cache.
    return analyser.at(project._replace(folders=folders, source=project.tree)).made(GRAPHS)
