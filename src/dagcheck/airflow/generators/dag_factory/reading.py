"""What dag-factory makes of its YAML as it reads it."""

from __future__ import annotations

import re

from dagcheck.airflow.generators.configs import Config, call_at, imported, items
from dagcheck.airflow.generators.documents import Reader, read_text, start_of
from dagcheck.evaluate.formatting import concatenate
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import TEXT, Dict, Unknown, Value
from dagcheck.snapshot.sites import Span

_VARIABLE = re.compile(r"\$(?:\w+|\{[^}]*\})", re.ASCII)  # as `os.path.expandvars` finds them
_NAME_TAG = "tag:yaml.org,2002:python/name:"


def read(m: Machine, path: str, must_parse: bool = True) -> Config:
    text = read_text(m, path)
    # It is parsed only once the variables have been filled in.
    return Config(start_of(path), _Reader(m, path).read(text, must_parse and "${" not in text))


class _Reader(Reader):
    def tagged(self, tag: str, content: Value, span: Span) -> Value:
        return imported(self.m, tag.removeprefix(_NAME_TAG), span) if tag.startswith(_NAME_TAG) else Unknown()

    def text(self, text: str, is_quoted: bool, span: Span) -> Value:
        first, *rest = _VARIABLE.split(text)
        if not rest:
            return text
        if not (is_quoted or first or any(rest)):  # it may turn out to be a number
            return Unknown()
        return concatenate(self.m, [first, *(piece for after in rest for piece in (TEXT, after))], span)

    def mapping(self, mapping: Dict, span: Span) -> Value:
        if "__and__" in mapping.data or "__or__" in mapping.data:
            return Unknown()
        if "__join__" in mapping.data:
            pieces = items(mapping.data["__join__"])
            return concatenate(self.m, [piece if type(piece) is str else TEXT for piece in pieces], span)
        if "__type__" not in mapping.data:
            return mapping
        config = Config(span, mapping)
        kind, args = config.pop("__type__"), items(config.pop("__args__"))
        if kind == "builtins.list" and "items" in config:
            return config.get("items")
        return call_at(self.m, imported(self.m, kind, config.at("__type__")), config.as_call(*args))
