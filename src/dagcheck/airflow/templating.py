"""The step of an evaluation that finds each task's templates, reads the files that they name, and parses them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container
from functools import lru_cache, partial
from hashlib import blake2b

from dagcheck.api.index import index_for
from dagcheck.evaluate import files
from dagcheck.evaluate.machine import Machine
from dagcheck.project.types import Project
from dagcheck.snapshot.dags import Dag
from dagcheck.snapshot.events import Import
from dagcheck.snapshot.files import Snapshot
from dagcheck.snapshot.templates import Outline, Template
from dagcheck.templates.collect import Collector
from dagcheck.templates.lookup import Files
from dagcheck.templates.scope import has_jinja_in_params
from dagcheck.templates.texts import braced_arguments

_RENDERS = re.compile(rb"render_template\b|render\w*\(|jinja|Template\(")


def with_templates(m: Machine, project: Project, snapshot: Snapshot) -> Snapshot:
    braced = braced_arguments(snapshot.tasks)
    templates = _find_templates(m, project, snapshot.path, snapshot.dags, braced)
    may_render = not any(map(has_jinja_in_params, snapshot.dags)) or _may_render_by_hand(m, snapshot)
    return snapshot._replace(templates=templates, braced=braced, may_render_by_hand=may_render)


def _may_render_by_hand(m: Machine, snapshot: Snapshot) -> bool:
    imported = (link.path for events in (snapshot.at_import, snapshot.in_tasks) for link in events.of(Import))
    return any(not path or _RENDERS.search(m.modules.world.source(path)) for path in {snapshot.path, *imported})


def _find_templates(
    m: Machine, project: Project, path: str, dags: tuple[Dag, ...], braced: Container[int]
) -> dict[int, tuple[Template, ...]]:
    world, index = m.modules.world, index_for(project.airflow, project.requirements)
    asked = Files(
        partial(files.kind, m),
        partial(files.names, m),
        partial(files.data, m),
        partial(files.may_be_supplied, m),
        world.locate,
    )
    outlines = _Outlines(m, f"templates:{path}")
    found: dict[int, tuple[Template, ...]] = {}
    for dag in dags:
        collector = Collector(asked, dag, posixpath.join(world.root, path), outlines.get)
        for task in dag.tasks:
            if own := collector.templates(task, index, task.number in braced):
                found[task.number] = own
    outlines.save()
    return found


class _Outlines:
    """Those of one DAG file are kept from run to run, so that an edit elsewhere in it does not load Jinja."""

    def __init__(self, m: Machine, name: str) -> None:
        self._world = m.modules.world
        self._name = name
        self._before: dict[bytes, Outline] | None = None
        self._now: dict[bytes, Outline] = {}

    def get(self, text: str) -> Outline:
        if self._before is None:
            self._before = self._world.recall(self._name) or {}
        key = blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
        outline = self._now[key] = self._before.get(key) or _parse(text)
        return outline

    def save(self) -> None:
        if self._now and self._now != self._before:
            self._world.remember(self._name, self._now)


@lru_cache(maxsize=4096)
def _parse(text: str) -> Outline:
    from dagcheck.templates.parsing import outline

    return outline(text)
