"""Turn a Variable lookup into Jinja, where its text goes unchanged into templated arguments and nowhere else."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, UseTemplate
from dagcheck.fix.lookups import is_lookup
from dagcheck.fix.module import Module
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node, text_of
from dagcheck.syntax.positions import end_of
from dagcheck.syntax.symbols import Spot

_PARAMETERS = ("key", "default_var", "deserialize_json")
_ACCESSOR_MEMBERS = ("get", "var")  # of Airflow's `var.value`, which hide the Variables of these names
_ONLY_TEXT = ("bash_command", "env")  # a value that worked in these was text, even if it came from JSON
_UNKNOWN, _VALUE = "\0", "\1"  # stand for the other expressions in a string, and for the lookup
_MAX_STEPS = 2_000


class Lookup(NamedTuple):
    spot: Spot[Node]  # the call, with any subscripts of a JSON value
    jinja: str
    is_text: bool
    default: Any = None


class Flow(NamedTuple):
    """The value on its way outwards from the lookup."""

    spot: Spot[Node]
    text: str  # the string that it is part of so far
    is_text: bool
    is_contained: bool = False  # that string is inside a list or dict


def plan(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    call = module.calls.get(finding.place)
    lookup = _lookup(call) if call and is_lookup(module, call) and not module.is_guarded(call) else None
    seen = {sink for _, sinks in finding.evidence for sink in sinks}
    if not lookup or not seen or None in seen:
        return None
    if any(outer.of(nodes.Field) for outer in lookup.spot.parent.parent.outwards()):
        return None  # the template's quotes would end the string around it
    changed_globals: list[str] = []
    try:
        ends = list(_ends(module, Flow(lookup.spot, _VALUE, lookup.is_text), changed_globals))
    except NotProved:
        return None
    if any(sources.borrowers(module.path, name) for name in changed_globals):
        return None
    # The syntax shows that nothing alters the text on its way to each call, and the evaluation what those calls are.
    pairs = [(end, sink) for end in ends for sink in seen if _arrives(module, end, sink)]
    if {end for end, _ in pairs} != set(ends) or {sink for _, sink in pairs} != seen:
        return None
    if not all(_is_rendered_alike(end, lookup, sink) for end, sink in pairs):
        return None
    edit = UseTemplate(lookup.spot.start, end_of(lookup.spot.node.span), f"{{{{ {lookup.jinja} }}}}")
    # A default in text may be a credential, and help is shown unmasked.
    shown = edit.jinja.replace(f", {lookup.default!r})", ", '<default>')") if lookup.is_text else edit.jinja
    help = f"it goes unchanged into `{min(sink[1] for sink in seen)}`, which is templated: pass `{shown}` instead"
    return Fix("unsafe", (edit,), help)


def _lookup(call: Spot[nodes.Call]) -> Lookup | None:
    given: dict[str | None, Node] = dict(zip(_PARAMETERS, call.node.arguments, strict=False))
    given |= {"default_var" if each.name == "default" else each.name: each.value for each in call.node.keywords}
    if not given.keys() <= set(_PARAMETERS) or not all(map(_is_plain, given.values())):
        return None
    key, default, is_json = (getattr(given.get(name), "value", None) for name in _PARAMETERS)
    if type(key) is not str:
        return None
    if "default_var" in given:
        jinja = f"var.value.get({key!r}, {default!r})"
        return None if is_json else Lookup(call, jinja, type(default) is str, default)
    if key in _ACCESSOR_MEMBERS or key.startswith("_"):
        return None
    jinja = f"var.{'json' if is_json else 'value'}{f'.{key}' if key.isidentifier() else f'[{key!r}]'}"
    spot: Spot[Node] = call
    while is_json and type(outer := spot.parent.node) is nodes.Subscript and spot.field == "owner":
        if type(outer.index) is not nodes.Constant or not _is_plain(outer.index):
            break
        spot = spot.parent
        jinja += f"[{outer.index.value!r}]"
    return Lookup(spot, jinja, not is_json)


def _is_plain(node: Node) -> bool:
    """Whether a node is a constant that Jinja reads as Python does, in any kind of string."""
    if type(node) is not nodes.Constant or type(node.value) not in (str, int, bool, type(None)):
        return False
    return not re.search(r"""[^ -~]|['"\\]|\{[{%#]""", str(node.value))


def _ends(module: Module, first: Flow, changed_globals: list[str]) -> Iterator[Flow]:
    """The arguments of calls that the value arrives in."""
    pending = [first]
    for flow in pending:
        spot = flow.spot
        if len(pending) > _MAX_STEPS or spot.of(nodes.Constant):
            raise NotProved
        if spot.taker:
            yield flow
        elif name := module.assigned_name(spot):
            uses = module.uses(name, spot.scope)
            if not uses:
                raise NotProved
            changed_globals += [name] * spot.scope.is_module
            pending += (flow._replace(spot=use) for use in uses)
        else:
            pending.append(_step(flow))


def _step(flow: Flow) -> Flow:
    """The flow at the node around this one."""
    spot, outer = flow.spot, flow.spot.parent
    if outer.of(nodes.Entry) and spot.field == "value":
        return flow._replace(spot=outer.parent, is_contained=True)
    if isinstance(outer.node, (nodes.Operation, nodes.Field)):
        outer = outer.parent
    node = outer.node
    if type(node) is nodes.Display and node.kind != "set":
        return flow._replace(spot=outer, is_contained=True)
    if type(node) is nodes.Binary and all(link.operator == "Add" for link in node.rest):
        if flow.is_contained:
            return flow._replace(spot=outer)
        parts: list[Node] = [node.first, *(link.operand for link in node.rest)]
        if not flow.is_text and not any(_text(part).strip(_UNKNOWN) for part in parts):
            raise NotProved  # it may be a sum
    elif type(node) is nodes.FString and not flow.is_contained and outer.field != "spec":
        parts = [
            part.value if type(part) is nodes.Field and not (part.conversion or part.spec) else part
            for part in node.parts
        ]
        if spot.node not in parts:
            raise NotProved  # it is converted or formatted
    else:
        raise NotProved
    return Flow(outer, "".join(flow.text if part is spot.node else _text(part) for part in parts), True)


def _text(part: Node) -> str:
    if type(part) is nodes.FString:
        return "".join(map(_text, part.parts))
    text = part.text if type(part) is nodes.Text else text_of(part)
    return _UNKNOWN if text is None else text


def _arrives(module: Module, end: Flow, sink: Any) -> bool:
    span, argument, is_taskflow, _ = sink
    call = end.spot.taker
    if not call or call.node.span != span or (end.spot.parent.of(nodes.Keyword) and not end.spot.keyword):
        return False
    if is_taskflow:
        return argument == ("op_kwargs" if end.spot.keyword else "op_args")  # type: ignore[no-any-return]
    return argument == end.spot.keyword and module.calls_airflow(call)


def _is_rendered_alike(end: Flow, lookup: Lookup, sink: Any) -> bool:
    _, argument, _, extensions = sink
    before, _, after = end.text.partition(_VALUE)
    is_inside_jinja = re.search(r"\{\{(?!.*\}\})|\{%(?!.*%\})|\{#(?!.*#\})|\{%-?\s*raw|\{\Z", before, re.DOTALL)
    if is_inside_jinja or not (end.is_text or (argument in _ONLY_TEXT and lookup.jinja.startswith("var.json"))):
        return False
    # Airflow takes a string with one of these endings for the name of a file, before it renders anything.
    ending = after or str(lookup.default)
    may_be_path = ending.endswith(_UNKNOWN) and not re.search(r"\s", end.text)
    return not (extensions and (ending.endswith(extensions) or may_be_path))
