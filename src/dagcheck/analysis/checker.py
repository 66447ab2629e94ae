"""Evaluate the files of one DAG folder, and make a product of each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dagcheck.airflow.processor import DagProcessor
from dagcheck.analysis.forms import Forms
from dagcheck.analysis.products import Evaluation, Made, Product, changed
from dagcheck.analysis.sharing import Pool
from dagcheck.analysis.world import ProjectWorld
from dagcheck.project.files import Files
from dagcheck.project.safe_mode import might_contain_dag
from dagcheck.project.types import DagFolder, Project
from dagcheck.snapshot.files import Snapshot
from dagcheck.syntax import nodes
from dagcheck.syntax.form import Form


class Checker:
    def __init__(self, project: Project, folder: DagFolder, forms: Forms) -> None:
        self.processor = DagProcessor(project, folder)
        self.project = project
        self.folder = folder
        self.forms = forms
        self._saw: dict[str, object] = {}  # the answers that its shared modules may rest on

    def __reduce__(self) -> tuple[Any, ...]:
        return Checker, (self.project, self.folder, self.forms)  # for a spawned process

    def note(self, answers: Mapping[str, object]) -> None:
        self._saw.update(answers)

    def catch_up(self, files: Files) -> None:
        """Forget what rests on answers that no longer hold."""
        if outdated := changed(self._saw, files):
            self.processor.forget(outdated)
            self._saw = {question: answer for question, answer in self._saw.items() if question not in outdated}

    def world(self, files: Files) -> ProjectWorld:
        return ProjectWorld(files, self.folder, self.forms)

    def evaluate(self, world: ProjectWorld, path: str) -> tuple[Snapshot, set[str]]:
        return self.processor.evaluate(world, path, self._is_parsed(world, path))

    def make(
        self, products: Sequence[Product[Any]], files: Files, path: str, pool: Pool, quiet_calls: Iterable[bytes] = ()
    ) -> list[Made]:
        world = self.world(files)
        world.quiet_before = frozenset(quiet_calls)
        if not self._is_parsed(world, path) and _calls_nothing(world.form(path)):
            return [Made.of(None, [f"data:{path}"], path, pool)] * len(products)
        snapshot, questions = self.evaluate(world, path)
        values = [product.make(Evaluation(snapshot, self.project, world, questions, pool)) for product in products]
        return [Made.of(value, questions, path, pool, world.quiet_now) for value in values]

    def _is_parsed(self, world: ProjectWorld, path: str) -> bool:
        return not self.project.cluster.safe_mode or might_contain_dag(world.source(path), self.project.airflow)


def _calls_nothing(form: Form) -> bool:
    """Whether a module only imports, assigns and defines, and so makes no DAG of its own."""
    pending: list[nodes.Node] = list(form.body)
    for node in pending:
        if isinstance(node, (nodes.Call, nodes.Decorator, nodes.Class, nodes.Opaque)):
            return False
        is_function = isinstance(node, nodes.Function)
        pending += (child for field, child in nodes.children(node) if not (is_function and field == "body"))
    return not form.problem
