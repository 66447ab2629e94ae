"""Which DAGs and tasks a policy is for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from dagcheck.project.policies import Policy, Selector
from dagcheck.rules.policies.reading import dag_value, id_of
from dagcheck.rules.policies.verdicts import Verdict, all_of, any_of, fits, has_item, negated
from dagcheck.snapshot.dags import Dag, Operator


def selects(policy: Policy, path: str, dag: Dag | None, operator: Operator | None) -> Verdict:
    """A DAG or an operator that is None may be any."""
    exempt = any_of(_matches(selector, path, dag, operator) for selector in policy.unless)
    return all_of([_matches(policy.where, path, dag, operator), negated(exempt)])


def _matches(selector: Selector, path: str, dag: Dag | None, operator: Operator | None) -> Verdict:
    verdicts: list[Verdict] = []
    if selector.paths:
        verdicts.append(_path_matcher(selector.paths)(path))
    if selector.dag_ids:
        verdicts.append(dag and fits(id_of(dag.dag_id, dag.pattern), selector.dag_ids))
    if selector.tags:
        verdicts.append(dag and has_item(dag_value(dag, ("tags",)).value, selector.tags))
    if selector.operators:
        verdicts.append(operator and _is_among(operator, selector.operators))
    return all_of(verdicts)


@cache
def _path_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return cache(GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns).match_file)


def _is_among(operator: Operator, patterns: tuple[str, ...]) -> Verdict:
    """By its own name or that of a class that it inherits from, short or dotted."""
    from dagcheck.api.index import canonical_name, every_release

    info = every_release().class_info(operator.origin)
    dotted = [*operator.own_classes, operator.origin, *(info.ancestors if info else ())]
    names = {operator.name, *dotted, *(name.rpartition(".")[2] for name in dotted)}
    wanted = [*patterns, *map(canonical_name, patterns)]
    return any_of(fits(name, wanted) for name in names)
