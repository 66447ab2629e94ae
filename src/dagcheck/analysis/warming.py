"""Use the wait for the parser to load and to evaluate what a check is about to need. It only saves time."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from dagcheck.analysis.checker import Checker
from dagcheck.analysis.products import Evaluation, Product, Stock
from dagcheck.analysis.results import Result
from dagcheck.analysis.sharing import Pool
from dagcheck.analysis.world import ProjectWorld
from dagcheck.project.files import Files
from dagcheck.syntax.form import Form
from dagcheck.syntax.stack import on_deep_stack


class _Rehearsal(ProjectWorld):
    """With a DAG file as it was before an edit."""

    max_steps = 1500  # about as long as the wait

    def __init__(self, checker: Checker, files: Files, path: str, form: Form) -> None:
        super().__init__(files, checker.folder, checker.forms)
        self._path, self._form = path, form

    def form(self, path: str) -> Form:
        return self._form if path == self._path else super().form(path)

    def remember(self, name: str, value: object) -> None:
        pass


def warm_up(
    checker: Checker, products: Sequence[Product[Any]], files: Files, before: Stock, needed_next: Sequence[str]
) -> None:
    """`before` is what was last made of the files that are to be checked. `needed_next` names modules of our own."""
    forms, edited = checker.forms, before.edited(files)
    checker.processor.prepare()
    for path, made in before.made.items():
        if isinstance(made.value, Result):
            modules = made.value.imports_apart_from({path, *edited})
            questions = on_deep_stack(checker.processor.preload, checker.world(files), modules)
            checker.note({question: files.answer(question) for question in questions})
        if not forms.is_awaited:
            return
    if len(edited) == 1 and edited == before.made.keys():
        on_deep_stack(_rehearse, checker, products, files, before)
    for name in needed_next:
        if forms.is_awaited:
            import_module(name)


def _rehearse(checker: Checker, products: Sequence[Product[Any]], files: Files, before: Stock) -> None:
    """The earlier text of a file needs nearly all that the new one will: facts about libraries, and rules' helpers."""
    [path] = before.made
    if form := checker.forms.earlier(path, before.answers[f"data:{path}"]):
        world = _Rehearsal(checker, files, path, form)
        world.quiet_before = before.quiet_calls(files).get(path, frozenset())
        snapshot, questions = checker.processor.evaluate(world, path, is_parsed=True)
        for product in products:
            product.make(Evaluation(snapshot, checker.project, world, questions, Pool()))
        checker.note({question: files.answer(question) for question in questions})
        checker.processor.forget({f"data:{path}"})  # a helper may import it
