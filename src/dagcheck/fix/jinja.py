"""Writing a lookup as Jinja, and telling whether Jinja would read it so."""

from __future__ import annotations

import re

from dagcheck.snapshot.events import OTHER_HOLE, OWN_HOLE
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node

_PROBE = "dagcheck_probe"


def literal(node: Node | None) -> str | None:
    """A constant that Jinja reads as Python does, in any kind of string."""
    if type(node) is not nodes.Constant or type(node.value) not in (str, int, bool, type(None)):
        return None
    return None if re.search(r"""[^ -~]|['"\\]|\{[{%#]|\}\}""", str(node.value)) else repr(node.value)


def item(key: str) -> str:
    """`.name` or `['a-b']`, from a literal. With a dot, Jinja would prefer a dict's own method."""
    name = key.strip("'")
    return f".{name}" if name != key and name.isidentifier() and not hasattr(dict, name) else f"[{key}]"


def renders_in_place(text: str) -> bool:
    """Whether a template in each of a text's own holes would be one, and not part of a tag, a comment or raw text."""
    if "{" not in text:
        return True
    from jinja2 import Environment, TemplateSyntaxError

    source = text.replace(OTHER_HOLE, "x").replace(OWN_HOLE, f"{{{{{_PROBE}}}}}")
    try:
        tokens = [(kind, value) for _, kind, value in Environment().lex(source)]
    except TemplateSyntaxError:
        return False
    probe = [("variable_begin", "{{"), ("name", _PROBE), ("variable_end", "}}")]
    return sum(tokens[index : index + 3] == probe for index in range(len(tokens))) == text.count(OWN_HOLE)
