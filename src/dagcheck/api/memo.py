"""A cache for recursive questions. Across releases, two names may each lead to the other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Memo(Generic[Question, Answer]):
    """An answer that ran into a circle depends on where the circle was entered, so it is not kept."""

    def __init__(self, compute: Callable[[Question], Answer], in_a_circle: Answer) -> None:
        self._compute = compute
        self._in_a_circle = in_a_circle
        self._answers: dict[Question, Answer] = {}
        self._open: set[Question] = set()
        self._circles = 0

    def __call__(self, question: Question) -> Answer:
        if question in self._answers:
            return self._answers[question]
        if question in self._open:
            self._circles += 1
            return self._in_a_circle
        before = self._circles
        self._open.add(question)
        try:
            answer = self._compute(question)
        finally:
            self._open.remove(question)
        if self._circles == before:
            self._answers[question] = answer
        return answer
