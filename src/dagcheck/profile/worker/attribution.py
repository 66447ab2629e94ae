"""Turn a parse's samples into its parts, each with a line and a cause, and into its tree of calls."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from . import naming
from .protocol import LOADING, OWN_IMPORTS, Call, Part, PartKind, Site
from .sampler import Sample
from .stacks import Function, ImportStep, LibraryStep, ProjectStep, Stack, Step
from .stopwatch import Times

_MAKE_TASKS = frozenset({"DAG", "DependencyMixin", "OperatorPartial"})
_TASK_MODULES = (
    "airflow.decorators.",
    "airflow.models.dag.",
    "airflow.sdk.definitions.",
    "airflow.sdk.bases.decorator.",
)
_DEEPEST_CALL = 150  # JSON cannot nest much deeper
_SMALLEST_CALL = 0.002  # as a share of the parse


class _Cause(NamedTuple):
    path: str
    line: int
    site: str | None
    kind: PartKind
    names: tuple[str, ...]


def with_exact_sites(samples: Mapping[Sample, Times], sites: Mapping[str, Times]) -> dict[Sample, Times]:
    """Scale each site's samples to the time that its timer took, so that all of them add up to the parse."""
    sampled: defaultdict[str | None, float] = defaultdict(float)
    for sample, times in samples.items():
        sampled[sample.site] += times.seconds
    scaled = {Sample(LOADING, site, ()): times for site, times in sites.items() if not sampled[site]}
    for sample, times in samples.items():
        if sample.site is None:
            scaled[sample] = times
        elif sample.site in sites and times.seconds:
            share, exact = times.seconds / sampled[sample.site], sites[sample.site]
            scaled[sample] = Times(exact.seconds * share, exact.cpu_seconds * share)
    return scaled


def parts(samples: Mapping[Sample, Times], sites: Mapping[str, Site]) -> list[Part]:
    found: dict[_Cause, Part] = {}
    for sample, times in samples.items():
        depth = max((index for index, step in enumerate(sample.stack, 1) if isinstance(step, ProjectStep)), default=0)
        below = sample.stack[depth:]
        cause = _cause(sample, depth, sites)
        if cause not in found:
            found[cause] = Part(
                path=cause.path,
                line=cause.line,
                site=cause.site,
                kind=cause.kind,
                names=list(cause.names),
                seconds=0,
                cpu_seconds=0,
                inside={},
            )
        part = found[cause]
        part["seconds"] += times.seconds
        part["cpu_seconds"] += times.cpu_seconds
        if inside := _other_library(below):
            part["inside"][inside] = part["inside"].get(inside, 0) + times.seconds
    return list(found.values())


def _cause(sample: Sample, depth: int, sites: Mapping[str, Site]) -> _Cause:
    """The innermost line of the project, which is at `depth`, and what it called."""
    if sample.site is not None:
        site = sites[sample.site]
        kind: PartKind = "import" if site["kind"] == "import" else "call"
        return _Cause(site["path"], site["line"], sample.site, kind, (site["subject"],))
    caller = sample.stack[depth - 1] if depth else None
    if not isinstance(caller, ProjectStep):
        return _Cause("", 0, None, "airflow", (sample.stage,))
    callee = next(iter(sample.stack[depth:]), None)
    at = caller.path, caller.line, None
    if isinstance(callee, ImportStep):
        is_own = callee.module in sys.modules and not naming.is_library(callee.module)
        return _Cause(*at, "code", (OWN_IMPORTS,)) if is_own else _Cause(*at, "import", (callee.module,))
    assert not isinstance(callee, ProjectStep)
    if callee and _builds_tasks(callee):
        return _Cause(*at, "tasks", (naming.running_name(callee),))
    if names := naming.names_of(caller, callee):
        return _Cause(*at, "call", tuple(names))
    return _Cause(*at, "code", (caller.function.code.co_name,))


def _builds_tasks(callee: LibraryStep) -> bool:
    classes = callee.owner.__mro__ if callee.owner else ()
    return f"{callee.function.module}.".startswith(_TASK_MODULES) or any(c.__name__ in _MAKE_TASKS for c in classes)


def _other_library(below: Stack) -> str | None:
    """The first installed package that a library loaded or called. One that only calls it back is passed over."""
    packages = [(s.module if isinstance(s, ImportStep) else s.function.module).partition(".")[0] for s in below]
    for index, (step, package) in enumerate(zip(below, packages)):  # noqa: B905
        if packages[0] not in packages[index:] and naming.is_installed(package):
            return f"import {package}" if isinstance(step, ImportStep) else package
    return None


def call_tree(path: str, samples: Mapping[Sample, Times], sites: Mapping[str, Site]) -> Call:
    root = _Node()
    for sample, times in samples.items():
        node = root
        for label in list(_labels(sample, sites))[:_DEEPEST_CALL]:
            node = node.children[label]
            node.seconds += times.seconds
        root.seconds += times.seconds
    return root.as_call(_Label(path, path, 1, True), smallest=root.seconds * _SMALLEST_CALL)


class _Label(NamedTuple):
    name: str
    path: str = ""
    line: int = 0
    is_project: bool = False


class _Node:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.children: defaultdict[_Label, _Node] = defaultdict(_Node)

    def as_call(self, label: _Label, smallest: float) -> Call:
        children = sorted(self.children.items(), key=lambda child: -child[1].seconds)
        calls = [node.as_call(child, smallest) for child, node in children if node.seconds > smallest]
        name, path, line, is_project = label
        return Call(name=name, path=path, line=line, is_project=is_project, seconds=self.seconds, calls=calls)


def _labels(sample: Sample, sites: Mapping[str, Site]) -> Iterator[_Label]:
    steps: Sequence[Step] = sample.stack
    if sample.site is not None and not steps:  # too quick to be sampled
        site = sites[sample.site]
        yield _Label(f"{site['path']}:{site['line']}", site["path"], site["line"], True)
    elif not (steps and isinstance(steps[0], ProjectStep)):
        yield _Label(f"Airflow: {sample.stage}")
    for step in steps:
        if isinstance(step, ImportStep):
            yield _Label(f"import {step.module}")
        elif isinstance(step, LibraryStep):
            code = step.function.code
            yield _Label(f"{step.function.module}.{_name(step.function)}", code.co_filename, code.co_firstlineno)
        else:
            scope = "" if _name(step.function) == "<module>" else f" in {_name(step.function)}"
            yield _Label(f"{step.path}:{step.line}{scope}", step.path, step.line, True)


def _name(function: Function) -> str:
    return getattr(function.code, "co_qualname", function.code.co_name)
