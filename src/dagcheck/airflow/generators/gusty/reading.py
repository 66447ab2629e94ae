"""The YAML that gusty finds in a task's file: all of it, or a header."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Mapping

import yaml

from dagcheck.airflow.generators.configs import Config, NotReadable, call_at, from_file
from dagcheck.airflow.generators.documents import Reader, read_text, start_of
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.library.conversion import from_python
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import TEXT, Dict, List, Outside, Unknown, Value
from dagcheck.snapshot.sites import Span

ENDINGS = (".yml", ".yaml", ".Rmd", ".py", ".ipynb", ".sql")
_HEADER = re.compile(r"(---+[ \t]*\n.*?)^---+[ \t]*$(.*)|/\*(.*?)\*/(.*)", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"((?:#!.*\n|#.*coding[:=].*\n)*)# ?---[ \t]*\n((?:(?:#.*)?\n)*?)# ?---[ \t]*$", re.MULTILINE)
_TAGS = {"!timedelta": Outside("datetime.timedelta"), "!datetime": Outside("datetime.datetime")}


class _Reader(Reader):
    functions: Mapping[str, Value] = {}  # the project's, by tag
    renders = False  # Jinja is rendered as the file is read

    def text(self, text: str, is_quoted: bool, span: Span) -> Value:
        return TEXT if self.renders and ("{{" in text or "{%" in text) else text

    def tagged(self, tag: str, content: Value, span: Span) -> Value:
        """A tag calls a function. Text after it is YAML once more, as in `!timedelta 'hours: 2'`."""
        if (function := self.functions.get(tag, _TAGS.get(tag))) is None:
            return Unknown()
        if type(content) is str:
            try:
                content = from_python(yaml.safe_load(content), self.m.heap.now)
            except (yaml.YAMLError, ValueError):
                return Unknown()
        if type(content) is Dict:
            return call_at(self.m, function, Call(span, [], Config(span, content).values))
        args = list(content.data) if type(content) is List else [] if content is None else [content]
        return call_at(self.m, function, Call(span, args))


def read(m: Machine, path: str, functions: Mapping[str, Value], renders: bool) -> Config:
    """A Python file without a header has no keys."""
    text, ending = read_text(m, path), posixpath.splitext(path)[1]
    body, margin = None, 0
    if ending == ".ipynb":
        text = _notebook_header(text)
    elif ending == ".py":
        comment = _COMMENT.match(text)
        text = "\n" * (comment[1].count("\n") + 1) + re.sub(r"(?m)^# ?", "", comment[2]) if comment else ""
        margin = 2
    elif header := _HEADER.match(text):
        text, body = header[1] or f"  {header[3]}", header[2] or header[4] or ""
    reader = _Reader(m, path, margin)
    reader.functions, reader.renders = functions, renders
    config = Config(start_of(path), reader.read(text, must_parse=ending in (".yml", ".yaml")))
    if ending == ".ipynb":
        config.spans = {}  # they are lines of a cell, and not of the file
    elif ending == ".sql" and body is not None:
        line = text.count("\n") + 2
        config.put("sql", body.strip("\n"), Span(path, line, 1, line, 1))
    elif ending == ".py":
        _add_functions(m, config, path)
    return config


def _notebook_header(text: str) -> str:
    try:
        sources = ("".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown")
        return re.sub(r"```(ya?ml)?", "", next(each for each in sources if each.startswith(("```yaml", "```yml"))))
    except (ValueError, LookupError, TypeError, StopIteration):
        raise NotReadable from None


def _add_functions(m: Machine, config: Config, path: str) -> None:
    """Without `python_callable`, the task runs the whole file."""
    name, extra = config.get("python_callable"), config.child("extra_callables")
    config.put("python_callable", from_file(m, path, name, config.at("python_callable")))
    for argument, name in extra.values.items():
        config.put(argument, from_file(m, path, name, extra.at(argument)), extra.at(argument))
