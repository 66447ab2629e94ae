"""Tell a failure that a made-up value led to from one that the file would have had anyway.

Reading a Variable excuses nothing. The value has to be named in the error, be what the failing operation worked on, or
have chosen the branch that failed.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from types import FrameType, TracebackType

from . import guard, positions, sources
from .placeholder import MARK, Placeholder
from .protocol import Line
from .spread import ANY_NAME, Spread, header, own_nodes

_MISTAKES = (NameError, AttributeError, TypeError)  # wrong in whichever branch they are
_WRONG_ARGUMENTS = re.compile(
    r"unexpected keyword argument|positional argument|multiple values for|missing .*argument|Invalid arguments were"
)
_DUPLICATE_ID = re.compile(r"has already been added to the D(AG|ag)|also found in")
_NAME_IN_MESSAGE = re.compile(r"(?:name|variable|attribute) '(\w+)'")
_UNKNOWN = object()


def made_up_led_to(error: BaseException, made_up: Collection[Line], paths: Collection[str]) -> bool:
    """`made_up` are the lines that got a placeholder or a refusal, and `paths` all that the parse read."""
    message = str(error)
    steps = list(_steps(error))
    own = [step for step in steps if sources.is_project(step.tb_frame)]
    if not made_up:
        return False
    if not own:  # Airflow rejected a DAG after the file had run
        return "Cycle" not in message and not _DUPLICATE_ID.search(message) and _shows_mark(error)
    spread = spread_of(made_up, paths, [step.tb_frame for step in own])
    failing = _Operation(own[-1], spread, message)
    libraries = [step.tb_frame for step in steps[steps.index(own[-1]) + 1 :] if not sources.is_worker(step.tb_frame)]

    if _WRONG_ARGUMENTS.search(message) and Placeholder.__name__ not in message:
        return failing.unpacks_suspect()
    if _DUPLICATE_ID.search(message):  # no two placeholders are alike, though all count as the number 1
        return MARK not in message and failing.has_suspect_id()
    if _shows_mark(error):
        return True
    if any(sources.package_of(frame) == "airflow" for frame in libraries[:1]):
        return failing.lacks_a_value()
    if isinstance(error, (NameError, AttributeError, ImportError)):
        names = {*_NAME_IN_MESSAGE.findall(message), *[ANY_NAME] * isinstance(error, NameError)}
        if names & spread.conditional_names:
            return True
    if not isinstance(error, _MISTAKES) and not spread.conditional_lines.isdisjoint(map(_line, own)):
        return True
    return not isinstance(error, (NameError, ImportError, SystemExit)) and failing.has_suspect_operand()


def spread_of(made_up: Collection[Line], paths: Collection[str], running: Iterable[FrameType]) -> Spread:
    trees = {path: positions.tree_of(path) for path in paths if path.endswith(".py")}
    return Spread(trees, made_up, {frame.f_code.co_name for frame in running})


class _Operation:
    """What the project's innermost frame was doing, with the values that it held."""

    def __init__(self, step: TracebackType, spread: Spread, message: str) -> None:
        self._frame = step.tb_frame
        self._spread = spread
        self._path, line = _line(step)
        statement = positions.statement_at(self._path, line)
        expression = positions.expression_at(self._path, self._frame.f_code, step.tb_lasti)
        self._nodes: list[ast.AST] = []
        if statement and not isinstance(statement, ast.Raise):  # only its branch can excuse a `raise`
            self._nodes = [expression] if expression else _quoted_in(message, statement) or list(header(statement))

    def has_suspect_operand(self) -> bool:
        for node in self._nodes:
            # A key or attribute that is missing beside a placeholder is not missing because of it.
            if isinstance(node, (ast.Subscript, ast.Attribute)) and _only_holds_marks(self._value(node.value)):
                return isinstance(node, ast.Subscript) and self._is_suspect(node.slice)
        return any(map(self._is_suspect, self._nodes))

    def unpacks_suspect(self) -> bool:
        unpacked = [node.value for node in self._inside() if isinstance(node, ast.Starred)]
        unpacked += [node.value for node in self._keywords(None)]
        return any(self._is_suspect(node) and not _only_holds_marks(self._value(node)) for node in unpacked)

    def has_suspect_id(self) -> bool:
        return any(self._is_suspect(node.value) for node in self._keywords("task_id", "group_id"))

    def lacks_a_value(self) -> bool:
        """As after `TABLE.get(placeholder)`."""
        return any(self._value(node) is None and self._is_suspect(node) for node in self._inside())

    def _inside(self) -> list[ast.AST]:
        return [inner for node in self._nodes for inner in ast.walk(node)]

    def _keywords(self, *names: str | None) -> list[ast.keyword]:
        return [node for node in self._inside() if isinstance(node, ast.keyword) and node.arg in names]

    def _is_suspect(self, node: ast.AST) -> bool:
        if _is_airflows(self._value(node.func if isinstance(node, ast.Call) else node)):
            return False  # a DAG or task is the same kind of thing whatever its arguments were
        name = getattr(node, "id", None) or getattr(node, "attr", None)
        return (
            name in self._spread.names
            or self._spread.is_source(self._path, node)
            or any(map(self._is_suspect, ast.iter_child_nodes(node)))
        )

    def _value(self, node: ast.AST) -> object:
        if isinstance(node, ast.Name):
            return self._frame.f_locals.get(node.id, self._frame.f_globals.get(node.id, _UNKNOWN))
        return _UNKNOWN


def _quoted_in(message: str, statement: ast.stmt) -> list[ast.AST]:
    """Before Python 3.11, only the attribute, key or argument that an error quotes tells which expression failed."""

    def is_quoted(node: ast.AST) -> bool:
        texts = [str(child.value) for child in ast.iter_child_nodes(node) if isinstance(child, ast.Constant)]
        return any(repr(text) in message for text in ([node.attr] if isinstance(node, ast.Attribute) else texts))

    return [node for node in own_nodes(statement) if is_quoted(node)]


def _steps(error: BaseException) -> Iterator[TracebackType]:
    step = error.__traceback__
    while step is not None:
        yield step
        step = step.tb_next


def _line(step: TracebackType) -> Line:
    return sources.project_path(step.tb_frame.f_code.co_filename) or "", step.tb_lineno


def _shows_mark(error: BaseException) -> bool:
    """In its message, or among the values of a library's function that raised it, such as a cron parser."""
    for cause in guard.causes(error):
        if _is_marked(str(cause)) or f"{Placeholder.__name__}'" in str(cause):
            return True
        for frame in [step.tb_frame for step in _steps(cause)][-1:]:
            # The constructors of DAGs and tasks hold every argument, and name the one that they reject.
            holds_all = sources.is_project(frame) or frame.f_code.co_name in ("__init__", "apply_defaults", "<module>")
            if not holds_all and any(map(_is_marked, frame.f_locals.values())):
                return True
    return False


def _is_marked(value: object) -> bool:
    return isinstance(value, str) and MARK in str.lower(value)


def _only_holds_marks(value: object) -> bool:
    """A dict or object with a placeholder among its values, and none among its keys."""
    members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return not any(map(_is_marked, members)) and any(
        _is_marked(member) or (isinstance(member, (list, tuple)) and any(map(_is_marked, member)))
        for member in members.values()
    )


def _is_airflows(value: object) -> bool:
    """A DAG, task or group, a class of them, or a list of them."""
    if isinstance(value, (list, tuple)):
        return bool(value) and all(map(_is_airflows, value))
    kind = value if isinstance(value, type) else type(value)
    return any(base.__name__ in ("DAG", "DependencyMixin") for base in kind.__mro__)
