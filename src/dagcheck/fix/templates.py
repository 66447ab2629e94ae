"""Turn a Variable lookup into Jinja, where its value goes unchanged into templated arguments.

The syntax shows that nothing alters or sees the value on its way to each call, and the evaluation what those calls are.
Tasks that read the value for themselves get a lookup of their own.
"""

from __future__ import annotations

import re

from dagcheck.findings import Finding
from dagcheck.fix import jinja
from dagcheck.fix.callers import runs_only_when_parsed
from dagcheck.fix.edits import DropAssignment, Edit, Fix, UseTemplate
from dagcheck.fix.flows import End, Flow, Step
from dagcheck.fix.lookups import copies, dropped_imports, is_lookup, is_written
from dagcheck.fix.module import Module, entered_functions
from dagcheck.fix.operators import hands_on
from dagcheck.fix.shapes import Shape
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.records import NamedTuple
from dagcheck.rules._evidence import Sink
from dagcheck.snapshot.events import OTHER_HOLE, OWN_HOLE
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.positions import end_of
from dagcheck.syntax.symbols import Spot

_PARAMETERS = ("key", "default_var", "deserialize_json")
_ACCESSOR_MEMBERS = ("'get'", "'var'")  # of Airflow's `var.value`, which hide the Variables of these names
_ONLY_TEXT = ("bash_command", "env")  # a value that worked in these was text, even if it came from JSON
MAX_HELP = 160


class Lookup(NamedTuple):
    """An expression that a template can stand for."""

    spot: Spot[Node]
    jinja: str
    is_text: bool
    is_json: bool = False
    default: str = ""  # as Jinja
    is_formatted: bool = False  # `jinja` has a field for Python to fill in


def plan(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    sinks = {sink for evidence in finding.evidence for sink in evidence.sinks}
    call = module.calls.get(finding.place)
    if not sinks or None in sinks or not call or not is_lookup(module, call):
        return None
    if module.is_guarded(call) or is_written(module) or not runs_only_when_parsed(sources, call, set()):
        return None
    first = _lookup(module, call, all(evidence.has_plain_key for evidence in finding.evidence))
    if not first.is_json and any(evidence.is_worked_on for evidence in finding.evidence):
        return None  # only decoding JSON and taking a key from it are work that a template can do
    rewrite = _Rewrite(sources, finding)
    rewrite.replace(_with_keys(first))
    formats = {call for evidence in finding.evidence for call in evidence.formats}
    ends = Flow(sources, {sink.call for sink in sinks}, formats).follow(rewrite.starts)
    pairs = [(end, sink) for end in ends for sink in sinks if _arrives(sources, end, sink)]
    if {end for end, _ in pairs} != set(ends) or {sink for _, sink in pairs} != sinks:
        return None
    if not all(_is_rendered_alike(end, sink, first) for end, sink in pairs):
        return None
    return Fix.of("unsafe", module.path, rewrite.edits, _help(min(sink.argument for sink in sinks), rewrite.lookups[0]))


class _Rewrite:
    """The edits, and where the templates start out from."""

    def __init__(self, sources: Sources, finding: Finding) -> None:
        self._sources = sources
        self._finding = finding
        self.lookups: list[Lookup] = []
        self.starts: list[Step] = []
        self.edits: list[tuple[str, Edit]] = []

    def replace(self, lookup: Lookup) -> None:
        module, shape = self._sources.module_of(lookup.spot), Shape(is_text=lookup.is_text)
        name = module.assigned_name(lookup.spot)
        uses = self._uses_when_parsed(lookup, name) if name else None
        if name and uses and lookup.is_json and all(_with_key(lookup._replace(spot=use)) for use in uses):
            # No text is made of the whole: each key that is read becomes a template, and the name goes.
            statement = lookup.spot.parent
            if not module.can_leave(statement):
                raise NotProved
            self.edits += [(module.path, DropAssignment(statement.start))]
            self.edits += dropped_imports(self._sources, module, name, statement.scope)
            for use in uses:
                self.replace(_with_keys(lookup._replace(spot=use)))
            return
        fields = [outer for outer in lookup.spot.outwards() if outer.of(nodes.Field)]
        if fields and (fields != [lookup.spot.parent] or lookup.is_formatted):
            raise NotProved  # the template's quotes would end the string around it
        self.lookups.append(lookup)
        self.starts += [(lookup.spot, shape)] if uses is None else [(use, shape) for use in uses]
        edit = UseTemplate(lookup.spot.start, end_of(lookup.spot.node.span), lookup.jinja, lookup.is_formatted)
        self.edits.append((module.path, edit))

    def _uses_when_parsed(self, lookup: Lookup, name: str) -> list[Spot[Node]] | None:
        """Give each task that reads the name a lookup of its own, and return the other uses, if they are known."""
        sources, module = self._sources, self._sources.module_of(lookup.spot)
        if module.uses(name, lookup.spot.scope) is None:
            return None
        uses = sources.uses(module, name, lookup.spot.scope)
        in_tasks = [use for use in uses if not runs_only_when_parsed(sources, use, set())]
        if in_tasks:
            if self._finding.place not in (call.node.span for call in lookup.spot.inwards(nodes.Call)):
                raise NotProved
            self.edits += copies(sources, lookup.spot, in_tasks, entered_functions(self._finding))
        return [use for use in uses if use not in in_tasks]


def _lookup(module: Module, call: Spot[nodes.Call], has_plain_key: bool) -> Lookup:
    given: dict[str | None, Node] = dict(zip(_PARAMETERS, call.node.arguments, strict=False))
    given |= {"default_var" if each.name == "default" else each.name: each.value for each in call.node.keywords}
    key, default, as_json = (jinja.literal(given.get(name)) for name in _PARAMETERS)
    if not given.keys() <= set(_PARAMETERS) or ("default_var" in given and not default) or "key" not in given:
        raise NotProved
    if "deserialize_json" in given and as_json not in ("True", "False"):
        raise NotProved
    spot: Spot[Node] = call
    if (outer := call.taker) and module.origin(outer.node.callee, outer.scope) == "json.loads":
        if len(outer.children) > 2 or as_json == "True" or default:
            raise NotProved
        spot, as_json = outer, "True"
    is_json = as_json == "True"
    accessor, is_text = f"var.{'json' if is_json else 'value'}", not is_json and (default or "'")[0] == "'"
    if not key and has_plain_key and re.fullmatch(r"[\w.]+", name := module.code(given["key"])):
        code = f"{accessor}.get({{{name}!r}}{f', {default}' if default else ''})"
        if is_json or re.search("[{}]", default or ""):
            raise NotProved
        return Lookup(spot, code, is_text, default=default or "", is_formatted=True)
    if not key or key[0] != "'" or (is_json and default):
        raise NotProved
    if default:
        return Lookup(spot, f"{accessor}.get({key}, {default})", is_text, default=default)
    if key in _ACCESSOR_MEMBERS or key.startswith("'_"):
        return Lookup(spot, f"{accessor}.get({key})", is_text, is_json)
    name = key.strip("'")
    return Lookup(spot, accessor + (f".{name}" if name.isidentifier() else f"[{key}]"), is_text, is_json)


def _with_keys(lookup: Lookup) -> Lookup:
    """With all the keys that are then taken from a JSON value."""
    while longer := _with_key(lookup):
        lookup = longer
    return lookup


def _with_key(lookup: Lookup) -> Lookup | None:
    spot, outer = lookup.spot, lookup.spot.parent
    if not lookup.is_json or spot.field != "owner" or outer.is_target:
        return None
    if type(outer.node) is nodes.Subscript and (key := jinja.literal(outer.node.index)):
        return lookup._replace(spot=outer, jinja=lookup.jinja + jinja.item(key))
    call = outer.parent.of(nodes.Call) if outer.field == "callee" else None
    if call and type(outer.node) is nodes.Attribute and outer.node.name == "get" and not call.node.keywords:
        arguments = list(filter(None, map(jinja.literal, call.node.arguments)))
        if arguments and len(arguments) == len(call.node.arguments):
            return lookup._replace(spot=call, jinja=f"{lookup.jinja}.get({', '.join(arguments)})")
    return None


def _arrives(sources: Sources, end: End, sink: Sink) -> bool:
    if end.call.node.span != sink.call:
        return False
    if sink.is_taskflow:
        return sink.argument == ("op_kwargs" if end.keyword else "op_args")
    return sink.argument == end.keyword and hands_on(sources, end.call.children[0], sink.argument)


def _is_rendered_alike(end: End, sink: Sink, lookup: Lookup) -> bool:
    if sink.is_inspected and not end.shape.levels and not sink.is_taskflow:
        return False
    stays_itself = sink.is_native or (lookup.is_json and sink.argument in _ONLY_TEXT and "get(" not in lookup.jinja)
    if not (end.shape.is_text or stays_itself) or not jinja.renders_in_place(sink.text):
        return False
    # Airflow takes a string with one of these endings for the name of a file, before it renders anything.
    ending = sink.text.rpartition(OWN_HOLE)[2] or lookup.default.strip("'")
    may_be_path = ending.endswith(OTHER_HOLE) and not re.search(r"\s", sink.text)
    return not (sink.extensions and (ending.endswith(sink.extensions) or may_be_path))


def _help(argument: str, lookup: Lookup) -> str:
    # A default in text may be a credential, and help is shown unmasked.
    shown = re.sub(r", '[^']*'\)", ", '<default>')", lookup.jinja)
    start = f"it goes unchanged into `{argument}`, which is templated: pass"
    help = f"{start} `{{{{ {shown} }}}}` instead"
    return help if len(help) <= MAX_HELP and not lookup.is_formatted else f"{start} a template instead"
