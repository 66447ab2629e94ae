"""Which findings the text format shows together."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.findings import Finding

NEARBY_LINES = 5

Neighbours = list[Finding]  # of one rule, in one function or a few lines apart; worst first
Block = list[Neighbours]  # what stands under one heading


def blocks(findings: Sequence[Finding]) -> list[Block]:
    """Neighbours share a block, and so do places of which exactly the same is said. The worst come first."""
    by_wording: dict[object, Block] = {}
    for index, group in enumerate(_neighbours(findings)):
        wordings = {(finding.rule, finding.level, finding.message, finding.help) for finding in group}
        by_wording.setdefault(wordings.pop() if len(wordings) == 1 else index, []).append(group)
    return list(by_wording.values())


def _neighbours(findings: Sequence[Finding]) -> list[Neighbours]:
    by_place = sorted(range(len(findings)), key=lambda rank: (findings[rank].rule, findings[rank].place))
    groups: list[list[int]] = []
    for rank in by_place:
        if groups and _are_neighbours(findings[groups[-1][-1]], findings[rank]):
            groups[-1].append(rank)
        else:
            groups.append([rank])
    return [[findings[rank] for rank in sorted(group)] for group in sorted(groups, key=min)]


def _are_neighbours(first: Finding, second: Finding) -> bool:
    if (first.rule, first.level, first.place.path) != (second.rule, second.level, second.place.path):
        return False
    return first.place.scope == second.place.scope or second.place.line - first.place.end_line <= NEARBY_LINES
