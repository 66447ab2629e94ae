"""The fixes that change one argument of a DAG or a task."""

from __future__ import annotations

from dagcheck.findings import Finding
from dagcheck.fix.edits import CopyEntry, DropEntry, Edit, Fix, PassUncalled, RenameArgument
from dagcheck.fix.lookups import is_constant
from dagcheck.fix.module import Module
from dagcheck.fix.sources import Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node, text_of
from dagcheck.syntax.positions import end_of, start_of
from dagcheck.syntax.symbols import Spot


def pass_uncalled(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    """`python_callable=f(a)` becomes `python_callable=f, op_args=[a]`."""
    operator = module.call_with_keyword_at(finding.place)
    if not operator:
        return None
    given = _keywords(operator.node)
    call = given["python_callable"]
    if type(call) is not nodes.Call or end_of(call.span) != end_of(finding.place):  # or else brackets surround it
        return None
    if call.arguments or call.keywords:
        is_taken = not given.keys().isdisjoint((None, "op_args", "op_kwargs"))
        is_spread = None in _keywords(call) or any(
            type(node) in (nodes.Star, nodes.Comprehension) for node in call.arguments
        )
        if is_taken or is_spread or not module.calls_airflow(operator):
            return None
    return Fix("unsafe", (PassUncalled(start_of(finding.place)),))


def _keywords(call: nodes.Call) -> dict[str | None, nodes.Expression]:
    return {keyword.name: keyword.value for keyword in call.keywords}


def use_current_name(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    """Leave one concurrency argument, with the current name and the value that is in effect."""
    call = module.call_with_keyword_at(finding.place)
    if not call or not module.calls_airflow(call) or len(finding.evidence) > 1:
        return None
    ((current, winner, loser),) = finding.evidence
    given, spans = _keywords(call.node), call.node.spans
    if None in given or winner not in given:
        return None
    edits: list[Edit] = [RenameArgument(start_of(spans[winner]), current)] if winner != current else []
    if loser:
        if loser not in given or type(given[loser]) not in (nodes.Constant, nodes.Name):
            return None
        edits.append(DropEntry(start_of(spans[loser])))
    return Fix("safe", tuple(edits))


def rename_default(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    """Give a key of `default_args` its current name, so that tasks get it again."""
    (dag, current), *others = finding.evidence
    if dag or others or not any(spot.node.spans.get(finding.subject) == finding.place for spot in module.dicts):
        return None
    return Fix("unsafe", (RenameArgument(start_of(finding.place), current),))


def move_setting(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    """Take a DAG's setting out of a `default_args` that only DAGs of this file are given."""
    key = finding.subject
    defaults = next((spot for spot in module.dicts if spot.node.spans.get(key) == finding.place), None)
    if not defaults or any(".default_args" in line for line in module.lines):  # the key may be read back from the DAG
        return None
    name = module.assigned_name(defaults)
    uses = module.uses(name, defaults.scope) if name else [defaults]
    entries = [spot for spot in defaults.children if text_of(spot.children[0].node) == key]
    value = entries[0].children[-1]
    # By the span of each DAG's `default_args`; empty where the DAG has the setting already.
    keywords = dict(finding.evidence)
    if name and not sources.is_private(module, name, defaults.scope):
        return None
    if not uses or len(entries) > 1 or len(keywords) < len(finding.evidence):
        return None
    if any(use.keyword != "default_args" or not use.taker or not module.calls_airflow(use.taker) for use in uses):
        return None
    dags = {use.parent: keywords.get(use.parent.node.span) for use in uses}
    if None in dags.values() or len(dags) != len(keywords) or not _is_portable(module, value, list(dags)):
        return None
    entry = start_of(finding.place)
    copies = (CopyEntry(entry, keyword, dag.start) for dag, keyword in dags.items() if keyword)
    return Fix("unsafe", (DropEntry(entry), *copies))


def _is_portable(module: Module, value: Spot[Node], calls: list[Spot[Node]]) -> bool:
    """Whether an expression has the same value in each of these calls as where it stands."""
    for read in value.inwards(nodes.Name):
        name = read.node.name
        home = read.scope.home_of(name)
        if not home or any(call.scope.home_of(name) is not home for call in calls):
            return False
        if not (module.origin(read.node, read.scope).startswith("datetime") or is_constant(module, name, home)):
            return False
    return True
