"""Run the rules on one file's evaluation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import TYPE_CHECKING

from dagcheck.analysis.products import Evaluation, Product
from dagcheck.analysis.results import Comment, Hop, Module, Result
from dagcheck.analysis.routes import Chain, Router
from dagcheck.findings import Claim, FoundDag, Link, Place, Unchecked
from dagcheck.rules import Rule, active_rules
from dagcheck.snapshot.events import Factory, Import, Secret

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot
    from dagcheck.snapshot.sites import Trail


def check(evaluation: Evaluation) -> Result:
    snapshot, pool = evaluation.snapshot, evaluation.pool
    modules = _modules(evaluation)
    router = Router(snapshot.path, modules)
    rules = [rule for rule in active_rules(evaluation.project) if snapshot.is_parsed or rule.sees_skipped_files]
    lost = (link for link in snapshot.at_import.of(Import) if link.path is None)
    secrets = (*snapshot.at_import.of(Secret), *snapshot.in_tasks.of(Secret))
    return Result(
        snapshot.is_parsed,
        {rule.name: claims for rule in rules if (claims := list(_claims(rule, evaluation, router)))},
        tuple(_found_dags(snapshot)) if snapshot.is_parsed else (),
        pool.groups(modules, attrgetter("path"), snapshot.path),
        pool.one(tuple(map(_link, lost))),
        tuple(sorted({secret.value for secret in secrets})),
        tuple(_factories(snapshot)) if snapshot.is_parsed else (),
    )


CHECK = Product("check", check)


def _claims(rule: Rule, evaluation: Evaluation, router: Router) -> Iterator[Claim]:
    """A call graph can have any number of paths to one place, so a path counts only if it has a call that is new."""
    snapshot, share = evaluation.snapshot, evaluation.pool.one
    seen: dict[object, set[Link | None]] = {}
    for draft in rule.check(snapshot, evaluation.project):
        place = share(Place(*draft.site.span))
        module, calls = _unwind(draft.site.trail)
        chain, silencers = router.chain(module, calls, place, rule.about(draft.subject))
        key = (
            place,
            module,
            draft.message,
            draft.help,
            draft.subject,
            draft.data,
            draft.level,
            draft.identity,
            silencers,
        )
        steps, known = calls or (None,), seen.setdefault(key, set())
        if known.issuperset(steps) and not rule.reconcile:
            continue
        known.update(steps)
        yield Claim(
            snapshot.path,
            place,
            share(draft.message),
            share(draft.help),
            draft.subject,
            draft.related,
            draft.rank,
            draft.data,
            draft.level,
            draft.identity,
            chain and share(tuple(map(share, chain))),
            module,
            silencers,
        )


def _modules(evaluation: Evaluation) -> list[Module]:
    snapshot = evaluation.snapshot
    at_parse_time = {snapshot.path, *(link.path for link in snapshot.at_import.of(Import) if link.path)}
    hops: dict[str, dict[Hop, None]] = {path: {} for path in at_parse_time}
    for is_in_task in (False, True):
        for link in (snapshot.in_tasks if is_in_task else snapshot.at_import).of(Import):
            importer, hop = _hop(link, is_in_task)
            if link.path and link.path != importer:
                hops.setdefault(importer, {})[hop] = None
                hops.setdefault(link.path, {})
    return [
        Module(path, tuple(hops[path]), _comments(evaluation, path), path not in at_parse_time) for path in sorted(hops)
    ]


@lru_cache(maxsize=1 << 14)  # every DAG file meets the imports of the modules that they share
def _hop(link: Import, is_in_task: bool) -> tuple[str, Hop]:
    """After the module that it starts from."""
    importer, calls = _unwind(link.site.trail)
    return importer, Hop((*calls, _link(link)), intern(link.path or ""), is_in_task)


def _link(link: Import) -> Link:
    return Link(link.site.span, intern(f"imports {link.name}"), True)


def _comments(evaluation: Evaluation, path: str) -> tuple[Comment, ...]:
    found = evaluation.world.form(path).suppressions
    return tuple([Comment(each.rules, each.first_line, each.last_line, Place(*each.span)) for each in found])


def _unwind(trail: Trail) -> tuple[str, Chain]:
    """The module at the bottom of a trail, and the calls from there on."""
    calls: list[Link] = []
    while trail.caller and trail.span:
        calls.append(Link(trail.span, trail.note))
        trail = trail.caller
    return trail.name, tuple(reversed(calls))


def _factories(snapshot: Snapshot) -> Iterator[Unchecked]:
    """In a file that has DAGs of its own, a call that only sounds like a factory is most likely a helper."""
    for library, site, is_sure in snapshot.at_import.of(Factory):
        if is_sure or not snapshot.dags:
            yield Unchecked("factory", library, Link(Place(*site.span), f"calls `{library}`"))


def _found_dags(snapshot: Snapshot) -> Iterator[FoundDag]:
    """An id that is built in both arms of a condition is one DAG."""
    seen: set[str | None] = set()
    for dag in snapshot.found_dags:
        if dag.dag_id is None or dag.dag_id not in seen:
            yield FoundDag(dag.dag_id, snapshot.path, dag.site.span)
        seen.add(dag.dag_id)
