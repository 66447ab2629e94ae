"""Bring each DAG folder's results up to date, checking only the files whose inputs have changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from dagcheck.analysis.cache import Cache
from dagcheck.analysis.forms import Forms
from dagcheck.analysis.merging import merge
from dagcheck.analysis.results import Result
from dagcheck.findings import Report
from dagcheck.project.files import Files
from dagcheck.project.types import DagFolder, Project

if TYPE_CHECKING:
    from dagcheck.analysis.checker import Checker


class Analyser:
    """It may be run many times, and keeps in memory what it has parsed and found."""

    def __init__(self, project: Project, use_cache: bool = True, needed_next: Iterable[str] = ()) -> None:
        """`needed_next` names modules that the caller will use, to be imported if there is time to spare."""
        self._project = project
        self.cache = Cache(str(project.root), use_cache)
        self.forms = Forms(self.cache)
        self.files = Files(project.tree, {})  # as the last run saw them
        self._folders = [_Folder(project, folder, self.cache, self.forms, needed_next) for folder in project.folders]

    def run(self, buffers: Mapping[str, bytes] = MappingProxyType({})) -> Report:
        files = self.files = Files(self._project.tree, buffers)
        return merge(self._project, files, [folder.results(files, keep=not buffers) for folder in self._folders])


class _Folder:
    def __init__(
        self, project: Project, folder: DagFolder, cache: Cache, forms: Forms, needed_next: Iterable[str]
    ) -> None:
        self._needed_next = needed_next
        self._project = project
        self._folder = folder
        self._cache = cache
        self._forms = forms
        self._checker: Checker | None = None
        # What results depend on besides the files. Levels are applied later, and only the rules that are on count.
        settings = project.settings._replace(levels=dict.fromkeys(sorted(project.settings.levels), "note"))
        layout = project.root.name, folder.import_roots, [other.path for other in project.folders]
        self._key = ascii((settings._replace(fail_on="note"), project.airflow[:2], project.cluster, layout)).encode()
        stored: tuple[dict[str, Any], dict[str, object]] = cache.load(f"results:{folder.path}", self._key) or ({}, {})
        self._results, self._answers = stored

    def results(self, files: Files, keep: bool) -> dict[str, Result]:
        changed = {question for question, answer in self._answers.items() if files.answer(question) != answer}
        known = self._results
        self._results = {path: known[path] for path in self._folder.files if path in known}
        if changed:
            self._results = {path: result for path, result in self._results.items() if changed.isdisjoint(result[1])}
            self._answers = {question: answer for question, answer in self._answers.items() if question not in changed}
            if self._checker:
                self._checker.processor.forget(changed)
        stale = [path for path in self._folder.files if path not in self._results]
        is_consistent = not stale or self._check(files, stale, changed, known)
        results = {path: Result._make(self._results[path]) for path in self._folder.files}
        if not is_consistent:
            self._results, self._answers, self._checker = {}, {}, None
        elif keep and (stale or changed or len(known) != len(results)):
            needed = {question for result in results.values() for question in result.questions}
            answers = {question: answer for question, answer in self._answers.items() if question in needed}
            self._cache.store(f"results:{self._folder.path}", self._key, (self._results, answers))
        return results

    def _check(self, files: Files, paths: list[str], changed: set[str], earlier: dict[str, Any]) -> bool:
        """Check these files, and say whether every process saw the same project."""
        from dagcheck.analysis.prefetch import prefetch

        edited = {question[5:] for question in changed if question.startswith("data:") and question.endswith(".py")}
        imports = Result(*earlier[paths[0]]).imports if edited == set(paths[:1]) and paths[0] in earlier else ()
        prefetch(
            self._forms, files, {*paths, *edited}, self._folder.import_roots, lambda: self._warm_up(files, imports)
        )

        from dagcheck.analysis.batches import check_files

        is_consistent = True
        for results, answers in check_files(self._get_checker(), files, paths):
            self._results.update(results)
            for question, answer in answers.items():
                is_consistent &= self._answers.setdefault(question, answer) == answer
        return is_consistent

    def _get_checker(self) -> Checker:
        from dagcheck.analysis.checker import Checker  # none of the evaluator is loaded when nothing has changed

        self._checker = self._checker or Checker(self._project, self._folder, self._forms)
        return self._checker

    def _warm_up(self, files: Files, modules: Iterable[str]) -> None:
        """Use the wait for the parser to load the evaluator, and to evaluate what an edited file imported last time."""
        from dagcheck.analysis.workers import on_deep_stack

        checker = self._get_checker()
        questions = on_deep_stack(checker.processor.preload, checker.world(files), modules)
        self._answers.update({question: files.answer(question) for question in questions})
        for name in ("dagcheck.analysis.batches", *self._needed_next):
            import_module(name)
