"""Evaluate one file of a DAG folder, and run the rules on its model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dagcheck.airflow.dag_files import DagProcessor
from dagcheck.analysis.forms import Forms
from dagcheck.analysis.results import Result
from dagcheck.analysis.routes import Router
from dagcheck.analysis.world import ProjectWorld
from dagcheck.model import Model
from dagcheck.project.files import Files
from dagcheck.project.safe_mode import might_contain_dag
from dagcheck.project.types import DagFolder, Project
from dagcheck.rules import Rule, active_rules

MAX_CLAIMS_AT_ONE_PLACE = 200  # in one DAG file; a call graph can have any number of paths to one call


class Checker:
    def __init__(self, project: Project, folder: DagFolder, forms: Forms) -> None:
        self.processor = DagProcessor(folder, project.airflow, project.settings)
        self._project = project
        self._folder = folder
        self._rules = active_rules(project)
        self._forms = forms

    def __reduce__(self) -> tuple[Any, ...]:
        return Checker, (self._project, self._folder, self._forms)  # for a spawned process

    def world(self, files: Files) -> ProjectWorld:
        return ProjectWorld(files, self._folder.path, self._forms)

    def evaluate(self, world: ProjectWorld, path: str) -> tuple[Model, set[str]]:
        project = self._project
        is_parsed = not project.cluster.safe_mode or might_contain_dag(world.source(path), project.airflow)
        return self.processor.evaluate(world, path, is_parsed)

    def check(self, files: Files, path: str) -> Result:
        world = self.world(files)
        model, questions = self.evaluate(world, path)
        modules = sorted({path, *(link.path for link in model.imports() if link.path)})
        later = [*model.imports(), *model.imports(in_tasks=True)] if model.imports(in_tasks=True) else []
        reached = {*modules, *(link.path for link in later if link.path)}
        comments = {module: found for module in sorted(reached) if (found := world.form(module).suppressions)}
        routers = [Router(path, model.imports(), comments), Router(path, later, comments)]
        rules = [rule for rule in self._rules if model.is_parsed or rule.sees_skipped_files]
        claims = {rule.name: list(self._claims(rule, model, routers)) for rule in rules}
        secrets = (*model.facts("secret"), *model.facts("secret", in_tasks=True))
        return Result(
            model.is_parsed,
            tuple(sorted(questions)),
            {name: found for name, found in claims.items() if found},
            tuple(_found_dags(model)) if model.is_parsed else (),
            tuple(modules),
            tuple(link.name for link in model.imports() if link.path and link.site.span[0] == path),
            tuple(tuple(comment) for module in modules for comment in comments.get(module, ())),
            tuple((link.site.span, f"imports {link.name}") for link in model.imports() if link.path is None),
            tuple(sorted({fact.detail for fact in secrets})),
        )

    def _claims(self, rule: Rule, model: Model, routers: list[Router]) -> Iterator[tuple[Any, ...]]:
        seen: dict[object, set[object]] = {}
        for site, message, help, subject, related, rank, data in rule.check(model, self._project):
            span, same = site.span[:], seen.setdefault(site.span, set())
            if not rule.reconcile and (len(same) >= MAX_CLAIMS_AT_ONE_PLACE or (site.trail, message, data) in same):
                continue
            same.add((site.trail, message, data))
            routes, silencers = routers[0].routes(site, rule)
            if not routes and not silencers:  # only a task imports that module
                routes, silencers = routers[1].routes(site, rule)
            links = tuple((tuple(link.place), link.note) for link in related)
            yield model.path, span, message, help, subject, links, rank, data, routes, silencers


def _found_dags(model: Model) -> Iterator[tuple[str | None, object]]:
    """An id that is built in both arms of a condition is one DAG."""
    seen: set[str | None] = set()
    for dag in model.found_dags:
        if dag.dag_id is None or dag.dag_id not in seen:
            yield dag.dag_id, dag.site.span
        seen.add(dag.dag_id)
