"""Reading YAML into values whose keys know their lines."""

from __future__ import annotations

import yaml

from dagcheck.airflow.generators.configs import NotReadable
from dagcheck.evaluate import files
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.library.conversion import from_python
from dagcheck.evaluate.library.documents import is_past_limits, parse_yaml
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import REST, UNKNOWN, Dict, Unknown, Value
from dagcheck.snapshot.sites import Span

_STANDARD = "tag:yaml.org,2002:"
_SCALARS = frozenset(_STANDARD + name for name in ("null", "bool", "int", "float", "str", "timestamp"))


def read_text(m: Machine, path: str) -> str:
    content = files.data(m, path)
    if content is None:
        raise NotReadable
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeError:
        raise NotReadable from None
    if is_past_limits(text):
        raise NotReadable
    return text


def start_of(path: str) -> Span:
    return Span(path, 1, 1, 1, 1)


class Reader:
    """For one file. Each generator has its own way with tags, texts and mappings."""

    def __init__(self, m: Machine, path: str, margin: int = 0) -> None:
        self.m = m
        self.path = path
        self._margin = margin  # the characters that were cut from the start of each line
        self._constructor = yaml.constructor.SafeConstructor()
        self._made: dict[yaml.Node, Value] = {}

    def tagged(self, tag: str, content: Value, span: Span) -> Value:
        return Unknown()

    def text(self, text: str, is_quoted: bool, span: Span) -> Value:
        return text

    def mapping(self, mapping: Dict, span: Span) -> Value:
        return mapping

    def read(self, text: str, must_parse: bool = True) -> Value:
        try:
            node = parse_yaml(lambda loader: yaml.compose(text, loader), text)
            return node and self._value(node)
        except yaml.constructor.ConstructorError:
            pass
        except yaml.MarkedYAMLError as error:
            if must_parse and error.problem_mark:
                line = min(error.problem_mark.line, text.rstrip("\n").count("\n")) + 1
                span, message = Span(self.path, line, 1, line, 2), f"this is not valid YAML: {error.problem}"
                self.m.fail(
                    type(error).__name__,
                    span,
                    message,
                    "fix the syntax of this file",
                    subject=self.path,
                    despite=Doubt.MUCH,
                )
        except (yaml.YAMLError, ValueError, RecursionError):
            pass
        raise NotReadable

    def _span(self, node: yaml.Node) -> Span:
        start, end, first = node.start_mark, node.end_mark, self._margin + 1
        last = end.column if end.line == start.line else start.column + 1
        return Span(self.path, start.line + 1, start.column + first, start.line + 1, last + first)

    def _value(self, node: yaml.Node) -> Value:
        """What an anchor names is made once."""
        if node not in self._made:
            self.m.spend()
            self._made[node] = Unknown()  # for one that holds itself
            self._made[node] = self._make(node)
        return self._made[node]

    def _make(self, node: yaml.Node) -> Value:
        m, span = self.m, self._span(node)
        if isinstance(node, yaml.MappingNode):
            content: Value = self._entries(node)
        elif isinstance(node, yaml.SequenceNode):
            content = m.new_list([self._value(item) for item in node.value])
        elif node.tag in _SCALARS:
            value = from_python(self._constructor.construct_object(node), m.heap.now)
            return self.text(value, bool(getattr(node, "style", "")), span) if type(value) is str else value
        else:
            content = node.value
        if node.tag == f"{_STANDARD}map":
            return self.mapping(content, span)
        return content if node.tag == f"{_STANDARD}seq" else self.tagged(node.tag, content, span)

    def _entries(self, node: yaml.MappingNode) -> Dict:
        self._constructor.flatten_mapping(node)
        entries, spans = {}, {}
        for key_node, value_node in node.value:
            key = self._value(key_node)
            if isinstance(key, Unknown) or not isinstance(key_node, yaml.ScalarNode):
                entries[REST] = UNKNOWN
            else:
                entries[key], spans[key] = self._value(value_node), self._span(key_node)
        return self.m.new_dict(entries, spans)
