"""The fixes that change one argument of a DAG or a task."""

from __future__ import annotations

from dagcheck.findings import Finding
from dagcheck.fix.edits import CopyEntry, DropEntry, Edit, Fix, PassUncalled, RenameArgument
from dagcheck.fix.lookups import is_constant
from dagcheck.fix.module import Module
from dagcheck.fix.scopes import Spot
from dagcheck.syntax import form


def pass_uncalled(module: Module, finding: Finding) -> Fix | None:
    """`python_callable=f(a)` becomes `python_callable=f, op_args=[a]`."""
    operator = module.call_with_keyword_at(finding.place)
    if not operator:
        return None
    given = dict(operator.node[3])
    call = given["python_callable"]
    if call[0] != form.CALL or call[4][3:5] != finding.place[3:5]:  # or else brackets surround it
        return None
    _, _, arguments, keywords, *_ = call
    if arguments or keywords:
        is_taken = not given.keys().isdisjoint((None, "op_args", "op_kwargs"))
        is_spread = None in dict(keywords) or any(node[0] in (form.STAR, form.COMPREHENSION) for node in arguments)
        if is_taken or is_spread or not module.calls_airflow(operator):
            return None
    return Fix("unsafe", (PassUncalled(finding.place[1:3]),))


def use_current_name(module: Module, finding: Finding) -> Fix | None:
    """Leave one concurrency argument, with the current name and the value that is in effect."""
    call = module.call_with_keyword_at(finding.place)
    if not call or not module.calls_airflow(call) or len(finding.evidence) > 1:
        return None
    ((current, winner, loser),) = finding.evidence
    given, spans = dict(call.node[3]), call.node[5]
    if None in given or winner not in given:
        return None
    edits: list[Edit] = [RenameArgument(spans[winner][1:3], current)] if winner != current else []
    if loser:
        if loser not in given or given[loser][0] not in (form.CONST, form.NAME):
            return None
        edits.append(DropEntry(spans[loser][1:3]))
    return Fix("safe", tuple(edits))


def rename_default(module: Module, finding: Finding) -> Fix | None:
    """Give a key of `default_args` its current name, so that tasks get it again."""
    (dag, current), *others = finding.evidence
    if dag or others or not any(spot.node[2].get(finding.subject) == finding.place for spot in module.dicts):
        return None
    return Fix("unsafe", (RenameArgument(finding.place[1:3], current),))


def move_setting(module: Module, finding: Finding) -> Fix | None:
    """Take a DAG's setting out of a `default_args` that only DAGs of this file are given."""
    key = finding.subject
    defaults = next((spot for spot in module.dicts if spot.node[2].get(key) == finding.place), None)
    if not defaults or any(".default_args" in line for line in module.lines):  # the key may be read back from the DAG
        return None
    name = module.assigned_name(defaults)
    uses = module.uses(name, defaults.scope) if name else [defaults]
    nodes = [value for each, value in defaults.node[1] if each == (form.CONST, key)]
    value = next(spot for spot in defaults.children if spot.node is nodes[0])
    keywords = dict(
        finding.evidence
    )  # by the span of each DAG's `default_args`; empty where the DAG has the setting already
    if not uses or len(nodes) > 1 or len(keywords) < len(finding.evidence):
        return None
    if any(use.keyword != "default_args" or not module.calls_airflow(use.parent) for use in uses):
        return None
    dags = {use.parent: keywords.get(use.parent.node[5]["default_args"]) for use in uses}
    if None in dags.values() or len(dags) != len(keywords) or not _is_portable(module, value, list(dags)):
        return None
    entry = finding.place[1:3]
    copies = (CopyEntry(entry, keyword, dag.node[5]["default_args"][1:3]) for dag, keyword in dags.items() if keyword)
    return Fix("unsafe", (DropEntry(entry), *copies), (name,) if name and defaults.scope.is_module else ())


def _is_portable(module: Module, value: Spot, calls: list[Spot]) -> bool:
    """Whether an expression has the same value in each of these calls as where it stands."""
    for read in value.inwards(form.NAME):
        name = read.node[1]
        home = read.scope.home_of(name)
        if not home or any(call.scope.home_of(name) is not home for call in calls):
            return False
        if not (module.origin(read.node, read.scope).startswith("datetime") or is_constant(module, name, home)):
            return False
    return True
