"""The ways from a DAG file to a finding, less those that a suppression comment silences."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from heapq import heappop, heappush

from dagcheck.analysis.results import Hop, Module, Result
from dagcheck.analysis.sharing import distinct
from dagcheck.findings import Finding, Link, Place, Route
from dagcheck.records import NamedTuple
from dagcheck.rules import RULES, Rule

Chain = tuple[Link, ...]


class _View(NamedTuple):
    """Which imports may be followed."""

    silenced: Rule | None  # the rule whose suppressions block the way, if any comment names it
    with_tasks: bool


class Router:
    """The imports of one DAG file."""

    def __init__(self, start: str, modules: Iterable[Module]) -> None:
        self._start = start
        self._modules = {module.path: module for module in modules}
        self._comments = {path: module.comments for path, module in self._modules.items() if module.comments}
        self._names = {name for found in self._comments.values() for comment in found for name in comment.rules}
        self._searches: dict[tuple[str, _View, bool], tuple[dict[str, Chain], set[Place]]] = {}

    def chain(self, module: str, calls: Chain, place: Place, rule: Rule) -> tuple[Chain | None, tuple[Place, ...]]:
        """The shortest way that is left to a place that a module's calls reach, and the comments that block others."""
        if silencers := self._silencers([place, *(call.place for call in calls)], rule):
            return None, tuple(silencers)
        if module == self._start:
            return calls, ()
        view = self._view(module, rule)
        imports = self._search(self._start, view)[0].get(module)
        used = self._search(module, view, is_backward=True)[1] if view.silenced else ()
        return None if imports is None else imports + calls, tuple(sorted(used))

    def detours(self, between: str, module: str, rule: Rule) -> list[Chain] | None:
        """A way to a module through each import of another that leads there. None if that other is out of reach."""
        view = self._view(module, rule)
        before = self._search(self._start, view)[0].get(between)
        if before is None:
            return None
        after = self._search(module, view, is_backward=True)[0]
        hops = (hop for hop in self._modules[between].hops if hop.target in after and self._is_open(hop, view))
        chains = (before + hop.links + after[hop.target] for hop in hops)
        return [chain for chain in chains if len({link.place for link in chain}) == len(chain)]

    def _view(self, module: str, rule: Rule) -> _View:
        with_tasks = module in self._modules and self._modules[module].is_in_task
        return _View(rule if rule.is_among(self._names) else None, with_tasks)

    def _search(self, start: str, view: _View, is_backward: bool = False) -> tuple[dict[str, Chain], set[Place]]:
        """The shortest chain from a module to each other, or to it from each; and the comments met on the way."""
        if (start, view, is_backward) in self._searches:
            return self._searches[start, view, is_backward]
        found, used = self._searches[start, view, is_backward] = {}, set()
        pending: list[tuple[int, Chain, str]] = [(0, (), start)]
        while pending:
            _, chain, path = heappop(pending)
            if path in found:
                continue
            found[path] = chain
            for other, hop in self._importers.get(path, ()) if is_backward else self._imports(path):
                if not self._is_open(hop, view):
                    used.update(self._blockers(hop, view) if view.with_tasks or not hop.is_in_task else ())
                elif other not in found:
                    longer = hop.links + chain if is_backward else chain + hop.links
                    heappush(pending, (len(longer), longer, other))
        return found, used

    def _imports(self, path: str) -> list[tuple[str, Hop]]:
        return [(hop.target, hop) for hop in self._modules[path].hops]

    @cached_property
    def _importers(self) -> dict[str, list[tuple[str, Hop]]]:
        importers: dict[str, list[tuple[str, Hop]]] = {}
        for module in self._modules.values():
            for hop in module.hops:
                importers.setdefault(hop.target, []).append((module.path, hop))
        return importers

    def _is_open(self, hop: Hop, view: _View) -> bool:
        return (view.with_tasks or not hop.is_in_task) and not (view.silenced and self._blockers(hop, view))

    def _blockers(self, hop: Hop, view: _View) -> list[Place]:
        return self._silencers([link.place for link in hop.links], view.silenced) if view.silenced else []

    def _silencers(self, places: Iterable[Place], rule: Rule) -> list[Place]:
        return [
            comment.place
            for place in places
            for comment in self._comments.get(place.path, ())
            if comment.first_line <= place.line <= comment.last_line and rule.is_among(comment.rules)
        ]


def by_way_of(results: Mapping[str, Result], findings: Sequence[Finding], paths: Collection[str]) -> list[Finding]:
    """The findings, each with a further route for every import by which one of these files leads to it.

    A finding keeps only the shortest route from each DAG file, since all routes would be too many to store.
    """
    groups = distinct(result.modules for result in results.values())
    named = {id(group): [each for each in group if each.path in paths and each.hops] for group in groups}
    if not any(named.values()):
        return list(findings)

    @cache
    def router(path: str) -> Router:
        return Router(path, (module for group in results[path].modules for module in group))

    @cache
    def named_in(path: str) -> list[Module]:
        return [module for group in results[path].modules for module in named[id(group)]]

    def detours(finding: Finding) -> Iterator[Route]:
        done: set[tuple[str, str, Chain]] = set()  # one DAG file is enough to show the way through a shared module
        rule = RULES[finding.rule].about(finding.subject)
        for claim in finding.claims:
            if claim.module in ("", claim.dag_file):
                continue
            calls = claim.calls
            for between in named_in(claim.dag_file):
                if (key := (between.path, claim.module, calls)) not in done:
                    chains = router(claim.dag_file).detours(between.path, claim.module, rule)
                    done.update(() if chains is None else [key])
                    yield from (Route(claim.dag_file, chain + calls) for chain in chains or ())

    return [each._replace(routes=tuple(dict.fromkeys((*each.routes, *detours(each))))) for each in findings]
