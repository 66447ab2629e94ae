"""What is made from each file's evaluation, and kept for as long as what the evaluation read stays the same."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from dagcheck.analysis.sharing import Groups, Pool, distinct
from dagcheck.project.files import Files
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple

if TYPE_CHECKING:
    from dagcheck.analysis.world import ProjectWorld
    from dagcheck.snapshot.files import Snapshot

T = TypeVar("T")


class Evaluation(NamedTuple):
    """One file of a DAG folder, as Airflow would import it."""

    snapshot: Snapshot
    project: Project
    world: ProjectWorld
    questions: set[str]  # that the evaluation asked; whoever asks `world` for more must add to them
    pool: Pool  # for the parts of a product that many files have in common


class Product(Generic[T]):
    """One kind of data about each file. Each kind has a cache entry of its own, and is loaded only on request.

    `make` is a module's top-level function, so that other processes can find it. It reads nothing but its argument,
    and returns what `Cache.store` can hold.
    """

    def __init__(self, name: str, make: Callable[[Evaluation], T]) -> None:
        self.name = name
        self.make = make


class Made(NamedTuple):
    """A product of one file."""

    value: object  # None for a file that Airflow skips and that cannot make a DAG
    questions: Groups[str]  # to the file system; the value holds while their answers do
    quiet_calls: frozenset[bytes]  # which save work after an edit to the file itself

    @staticmethod
    def of(value: object, questions: Iterable[str], path: str, pool: Pool, quiet: Iterable[bytes] = ()) -> Made:
        groups = pool.groups(sorted(questions), lambda question: question.partition(":")[2], path)
        return Made(value, groups, pool.one(frozenset(quiet)))


class Stock(NamedTuple):
    """A product of some files, and the answers that it rests on."""

    made: dict[str, Made]
    answers: dict[str, object]

    @staticmethod
    def of(made: dict[str, Made], files: Files) -> Stock:
        groups = distinct(each.questions for each in made.values())
        return Stock(made, {question: files.answer(question) for group in groups for question in group})

    def read(self) -> list[str]:
        """The files whose content it rests on."""
        return [question[5:] for question in self.answers if question.startswith("data:")]

    def edited(self, files: Files) -> set[str]:
        """Those of them that have another content now."""
        return {path for path in self.read() if self.answers[f"data:{path}"] != files.digest(path)}

    def askers(self, questions: Collection[str]) -> set[str]:
        """The files that rest on any of these questions."""
        if not questions:
            return set()
        wanted = set(questions)
        groups = distinct(made.questions for made in self.made.values())
        touched = {id(group) for group in groups if not wanted.isdisjoint(group)}
        return {path for path, made in self.made.items() if not touched.isdisjoint(map(id, made.questions))}

    def quiet_calls(self, files: Files) -> dict[str, frozenset[bytes]]:
        """Of the files for which nothing has changed but their own text."""
        news = changed(self.answers, files)
        return {
            path: made.quiet_calls
            for path, made in self.made.items()
            if made.quiet_calls and all(news.intersection(group) <= {f"data:{path}"} for group in made.questions)
        }

    def only(self, paths: Iterable[str]) -> Stock:
        """The part that is about these paths."""
        made = {path: self.made[path] for path in paths if path in self.made}
        if len(made) == len(self.made):
            return self
        questions = set[str]().union(*distinct(each.questions for each in made.values()))
        return Stock(made, {question: answer for question, answer in self.answers.items() if question in questions})

    def holding(self, paths: Iterable[str], files: Files) -> Stock:
        """The part that is about these paths, and still holds for these files."""
        stock = self.only(paths)
        stale = stock.askers(changed(stock.answers, files))
        return stock.only(path for path in stock.made if path not in stale)

    def joined(self, others: Sequence[Stock]) -> tuple[Stock, bool]:
        """With more files, and whether all of them saw the same project."""
        if not any(other.made for other in others):
            return self, True
        if not self.made and len(others) == 1:
            return others[0], True
        made, answers, is_consistent = dict(self.made), dict(self.answers), True
        for other in others:
            made.update(other.made)
            for question, answer in other.answers.items():
                is_consistent &= answers.setdefault(question, answer) == answer
        return Stock(made, answers), is_consistent


def changed(answers: Mapping[str, object], files: Files) -> set[str]:
    """The questions that now have another answer."""
    return {question for question, answer in answers.items() if files.answer(question) != answer}
