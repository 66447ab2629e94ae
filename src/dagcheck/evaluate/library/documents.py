"""Parsing JSON, YAML, TOML and CSV as the code asks, with safe loaders only."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from itertools import accumulate
from typing import Any

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.contents import escape
from dagcheck.evaluate.doubt import Doubt
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.library.conversion import NotKnown, from_python, to_python
from dagcheck.evaluate.library.open_files import OpenFile
from dagcheck.evaluate.library.registry import CONSTANTS, models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Epoch, Items, Iterator, Outside, Unknown, Value
from dagcheck.findings import Link
from dagcheck.records import NamedTuple
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.sites import Gap, Span

_MAX_SLOW_SIZE = 1024 * 1024  # of YAML and TOML, whose parsers take a second for this much
_MAX_NESTING = 500  # under Python's own recursion limit, the real parser gets no deeper
_YAML_LOADERS = {
    **dict.fromkeys(("SafeLoader", "FullLoader", "Loader", "UnsafeLoader"), "SafeLoader"),
    "BaseLoader": "BaseLoader",
}
_BEFORE_ALL = Epoch(None, object())


class Broken(Exception):
    """The real loader raises too."""

    def __init__(self, error: Exception, reason: str, line: int | None = None) -> None:
        self.exception = type(error).__name__
        self.reason = reason
        self.line = line


class Format(NamedTuple):
    name: str
    load: Callable[[Any], Any]
    title: str = ""  # the same as the name, unless the loader has options


def _json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Broken(error, error.msg, error.lineno) from None


def _toml(text: str | bytes) -> Any:
    library = import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    try:
        return library.loads(text if isinstance(text, str) else text.decode())
    except library.TOMLDecodeError as error:
        raise Broken(error, str(error)) from None


@lru_cache(maxsize=16)  # many DAG files may read one file
def is_past_limits(text: str) -> bool:
    """For the parsers of YAML and TOML. Each level of nesting slows all that follows it."""
    if len(text) > _MAX_SLOW_SIZE or re.search(rf"(?:[-?:] +){{{_MAX_NESTING}}}", text):
        return True
    steps = (1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", text))
    return max(accumulate(steps), default=0) > _MAX_NESTING


def parse_yaml(parse: Callable[[Any], Any], text: str | bytes, loader: str = "SafeLoader") -> Any:
    """Call `parse` with a loader class. The one in C is far quicker, but the two differ in corners.

    So a syntax error comes from the one in Python, which `safe_load` and the generators use.
    """
    import yaml

    plain, quick = _as_text(text), getattr(yaml, f"C{loader}", None)
    if quick and plain.count("[") + plain.count("{") < 20_000:  # it recurses without a check
        try:
            return parse(quick)
        except yaml.constructor.ConstructorError:
            raise
        except yaml.YAMLError:
            pass
    return parse(getattr(yaml, loader))


def _as_text(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode("latin-1")


def _yaml(function: str, loader: str) -> Callable[[Any], Any]:
    def load(text: Any) -> Any:
        import yaml

        def run(loader_class: Any) -> Any:
            loaded = getattr(yaml, function)(text, loader_class)
            return list(loaded) if function == "load_all" else loaded

        try:
            return parse_yaml(run, text, loader)
        except yaml.constructor.ConstructorError:
            raise NotKnown from None  # the code may have taught the loader this tag
        except yaml.MarkedYAMLError as error:
            raise Broken(
                error, error.problem or "", error.problem_mark.line + 1 if error.problem_mark else None
            ) from None

    return load


def _load(m: Machine, call: Call, format: Format, are_options_known: bool) -> Value:
    source: Value = (
        call.args[0] if call.args else call.kwargs.get("stream", call.kwargs.get("fp", call.kwargs.get("s")))
    )
    text = source.read(m, call.span) if type(source) is OpenFile else source
    if type(text) in (str, bytes) and are_options_known:
        path = source.path if type(source) is OpenFile else m.modules.sources.get(text)
        if format.name != "JSON" and is_past_limits(_as_text(text)):
            m.note(Gap(f"{path or 'this text'} is too large to parse", m.moment(call.span)))
        else:
            try:
                return _document(m, format, text)
            except Broken as broken:
                _report(m, format, broken, path, call.span)
            except (NotKnown, ValueError, RecursionError):
                pass
    m.risks += 1
    m.note_use(marks := escape([text]), "code", "")
    return Unknown(marks)


def _document(m: Machine, format: Format, text: str | bytes) -> Value:
    """Each text is parsed once. A DAG file's first load even shares the value, as the heap undoes what it changes."""
    shared, key = m.modules.shared, (format.name + format.title, text)
    if key not in shared.documents:
        plain = format.load(text)
        shared.documents[key] = plain, from_python(plain, _BEFORE_ALL)
    plain, value = shared.documents[key]
    if not m.record.module.is_main or key in m.modules.borrowed:
        m.spend(len(text) >> 5)
        return from_python(plain, m.heap.now)
    m.modules.borrowed.add(key)
    return value


def _report(m: Machine, format: Format, broken: Broken, path: str | None, span: Span) -> None:
    where = f", line {broken.line}" if broken.line and path else ""
    message = f"{path or 'the text'} is not valid {format.name}{where}: {broken.reason}"
    related = (Link(Span(path, broken.line, 1, broken.line, 2), "cannot be parsed"),) if path and broken.line else ()
    m.report(
        Failure("crash", broken.exception, message, "fix the syntax of that file", m.site(span), path or "", related),
        Doubt.SOME,
    )


def _has_only(call: Call, count: int, *names: str) -> bool:
    return len(call.args) <= count and call.kwargs.keys() <= set(names) and not call.is_open


models("json.load", "json.loads")(lambda m, call: _load(m, call, Format("JSON", _json), _has_only(call, 1, "fp", "s")))
models("tomllib.load", "tomllib.loads", "tomli.load", "tomli.loads")(
    lambda m, call: _load(m, call, Format("TOML", _toml), _has_only(call, 1))
)


@models("toml.load", "toml.loads")
def load_older_toml(m: Machine, call: Call) -> Value:
    with m.silenced():  # this library accepts more than the standard allows
        return _load(m, call, Format("TOML", _toml), _has_only(call, 1) and type(call.get(0)) is OpenFile)


def _model_yaml(origin: str, function: str, takes_loader: bool) -> None:
    @models(origin)
    def modelled(m: Machine, call: Call) -> Value:
        given = call.get(1, "Loader") if takes_loader else Outside("yaml.SafeLoader")
        is_named = type(given) is Outside and given.origin.startswith("yaml.")
        loader = _YAML_LOADERS.get(given.name.removeprefix("C"), "") if is_named else ""
        is_known = bool(loader) and _has_only(call, 2, "stream", "Loader") and "yaml" not in m.modules.has_changed
        loaded = _load(m, call, Format("YAML", _yaml(function, loader), function + loader), is_known)
        is_series = function == "load_all" and not isinstance(loaded, Unknown)
        return Iterator(m.heap.now, iterate(m, loaded, call.span)) if is_series else loaded


for _function in ("load", "load_all"):
    _model_yaml(f"yaml.{_function}", _function, takes_loader=True)
    for _prefix in ("safe", "full", "unsafe"):
        _model_yaml(f"yaml.{_prefix}_{_function}", _function, takes_loader=False)
models("yaml.add_implicit_resolver", "yaml.SafeLoader.add_implicit_resolver")(lambda m, call: m.change("yaml"))


def _model_csv(name: str) -> None:
    @models(f"csv.{name}")
    def modelled(m: Machine, call: Call) -> Value:
        import csv

        lines = iterate(m, call.get(0, "f"), call.span)
        try:
            if lines.is_loose or call.is_open:
                raise NotKnown
            source, args, kwargs = to_python((m.new_list(lines), tuple(call.args[1:]), m.new_dict(call.kwargs)))
            rows = list(getattr(csv, name)(source, *args, **kwargs))
        except (NotKnown, TypeError, ValueError, csv.Error):
            m.risks += 1
            return Unknown(escape(lines))
        return Iterator(m.heap.now, Items(from_python(row, m.heap.now) for row in rows))


_model_csv("reader")
_model_csv("DictReader")
CONSTANTS.update({"csv.QUOTE_MINIMAL": 0, "csv.QUOTE_ALL": 1, "csv.QUOTE_NONNUMERIC": 2, "csv.QUOTE_NONE": 3})
