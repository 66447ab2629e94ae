"""Functions without effects, which are really called when all their arguments are known."""

from __future__ import annotations

import datetime
import fnmatch
import json
import math
import posixpath
import re
import string
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any

from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.calls import apply, opaque_result
from dagcheck.evaluate.contents import leaves
from dagcheck.evaluate.describing import advice, describe, is_placeholder
from dagcheck.evaluate.doubt import UNWRITTEN_TEST, Doubt
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.formatting import through_holes
from dagcheck.evaluate.library.conversion import NotKnown, from_python, to_python
from dagcheck.evaluate.library.registry import CONSTANTS, FUNCTIONS, models
from dagcheck.evaluate.machine import MAX_ITEMS, MAX_TEXT, Machine, Modelled
from dagcheck.evaluate.values import (
    CONSTANT_TYPES,
    UNKNOWN,
    Bound,
    Either,
    Function,
    Outside,
    Unknown,
    Value,
)

MAX_REGEX_WORK = 10**8
_CONSTANT = frozenset(CONSTANT_TYPES)
_NEED_VALUES = ("builtins.", "datetime.", "json.", "os.path.", "pathlib.", "re.")
_KEEP_HOLES = {
    *(f"builtins.str.{name}" for name in ("strip", "lstrip", "rstrip", "lower", "upper", "replace")),
    *("textwrap.dedent", "inspect.cleandoc", "os.path.join"),
}


def pure(origin: str, function: Callable[..., Any], gives_text: bool = False) -> Modelled:
    return models(origin)(_when_known(origin, function, gives_text))


def _when_known(origin: str, function: Callable[..., Any], gives_text: bool) -> Modelled:
    needs_values = origin.startswith(_NEED_VALUES)

    def with_first(m: Machine, call: Call, first: Value) -> Value:
        return modelled(m, call.with_args([first, *call.args[1:]]))

    def modelled(m: Machine, call: Call) -> Value:
        if call.args and type(first := call.args[0]) is Either:
            return m.each(first, partial(with_first, m, call))
        try:
            if call.is_open:
                raise NotKnown
            args, kwargs = call.args, call.kwargs
            if not _CONSTANT.issuperset(map(type, (*args, *kwargs.values()) if kwargs else args)):
                budget = [MAX_ITEMS]
                args = [to_python(value, budget) for value in args]
                kwargs = {name: to_python(value, budget) for name, value in kwargs.items()}
            result = function(*args, **kwargs)
        except (NotKnown, RecursionError):
            if needs_values and (early := _too_early(origin, call)):
                message = f"`{origin.removeprefix('builtins.')}()` cannot take {describe(early)}"
                return m.fail("TypeError", call.span, message, advice(early))
            unknown = opaque_result(m, Outside(origin), call)
            m.note_use(unknown.marks, "code", "")
            if origin in _KEEP_HOLES and not call.kwargs and (text := through_holes(m, function, call.args, call.span)):
                return text
            return Unknown(unknown.marks, "text") if gives_text and bytes not in map(type, call.args) else unknown
        except OverflowError:
            return m.too_large(call.span)
        except Exception as error:
            return _refused(m, origin, error, call)
        m.spend(1 + (len(result) >> (10 if type(result) is str else 3) if type(result) in (str, list) else 0))
        return from_python(result, m.heap.now)

    return modelled


def _too_early(origin: str, call: Call) -> Value:
    """An argument that only stands for a value which comes later."""
    given = [*call.args, *call.kwargs.values()] if origin == "datetime.timedelta" else call.args
    if origin == "json.dumps":
        given = [] if call.kwargs.keys() & {"cls", "default"} else leaves(given)
    return next(filter(is_placeholder, given), None)


def _refused(m: Machine, origin: str, error: Exception, call: Call) -> Value:
    """Our stand-ins for pendulum and for paths take fewer arguments than the real ones, and Pythons differ too."""
    is_real = not (
        origin.endswith("fromisoformat")
        or origin.startswith(("re.", "string.", "json.", "os.fspath", "pathlib.Path."))
        or (type(error) is TypeError and origin.startswith(("pendulum.", "datetime.datetime.", "datetime.date.")))
        or files.reveals_location(m, *call.args)
    )
    if not is_real:
        m.risks += 1
        return UNKNOWN
    name = origin.removeprefix("builtins.")
    despite = Doubt.SLIGHT if None in (*call.args, *call.kwargs.values()) else Doubt.SOME
    message = f"`{name}()` fails: {str(error)[:120]}"
    return m.fail(type(error).__name__, call.span, message, "check its arguments", subject=name, despite=despite)


def _sized(function: Callable[..., Any]) -> Callable[..., Any]:
    """A string method that refuses to make more than MAX_TEXT characters."""

    def guarded(text: str, *args: Any, **kwargs: Any) -> Any:
        if function is str.replace:
            size = text.count(args[0]) * len(args[1])
        else:
            size = max((number for number in args if isinstance(number, int)), default=0)
        if size > MAX_TEXT:
            raise OverflowError
        return function(text, *args, **kwargs)

    return guarded


def _regex(name: str) -> Callable[..., Any]:
    """A function of `re` that leaves alone any match that could backtrack for long."""

    def guarded(pattern: Any, *args: Any, **kwargs: Any) -> Any:
        text = str(getattr(pattern, "pattern", pattern))
        lengths = [len(given) + 1 for given in (*args, *kwargs.values()) if isinstance(given, (str, bytes))]
        choices = len(re.findall(r"[*+{]", text)) + 1
        work = math.prod(lengths) ** min(choices, 64) * 2 ** min(text.count("?") + text.count("|"), 64)
        if name != "compile" and (re.search(r"\)[*+{]", text) or work > MAX_REGEX_WORK):
            raise NotKnown
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return getattr(re, name)(pattern, *args, **kwargs)

    return guarded


def _absolute(path: Any, strict: bool = False) -> Any:
    if not posixpath.isabs(path):  # it would depend on the working directory
        raise NotKnown
    return posixpath.normpath(path)


def _resolved(path: PurePosixPath, strict: bool = False) -> PurePosixPath:
    return PurePosixPath(_absolute(path))


def _pendulum_datetime(*parts: int, tz: str = "UTC", **named: Any) -> datetime.datetime:
    if tz != "UTC" or "tzinfo" in named:
        datetime.date(*parts[:3], **{name: named[name] for name in named.keys() & {"year", "month", "day"}})
        raise NotKnown
    return datetime.datetime(*parts, **named, tzinfo=datetime.timezone.utc)  # type: ignore[misc,arg-type]


def _pendulum_duration(**parts: Any) -> datetime.timedelta:
    if parts.keys() & {"months", "years"}:
        raise NotKnown
    return datetime.timedelta(**parts)


def _json_text(value: Any, indent: Any = None, **options: Any) -> str:
    if isinstance(indent, int) and indent > 16:
        raise NotKnown
    return json.dumps(value, indent=indent, **options)


def _lazily(module: str, name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(import_module(module), name)(*args, **kwargs)


def _method(name: str) -> Callable[..., Any]:
    return lambda receiver, *args, **kwargs: getattr(receiver, name)(*args, **kwargs)


_TEXT_METHODS = "capitalize casefold lower upper title swapcase strip lstrip rstrip removeprefix removesuffix"
_PURE: dict[str, tuple[Any, str]] = {
    "builtins.str": (
        str,
        "split rsplit splitlines partition rpartition startswith endswith count find rfind index encode",
    ),
    "builtins.bytes": (bytes, "decode"),
    "math": (math, "ceil floor sqrt log log2 log10"),
    "fnmatch": (fnmatch, "fnmatch fnmatchcase"),
    "datetime": (datetime, "datetime date time timedelta timezone"),
    "datetime.datetime": (datetime.datetime, "strptime fromisoformat combine"),
    "datetime.date": (datetime.date, "fromisoformat"),
    "os.path": (posixpath, "split splitext isabs"),
}
_METHODS = {
    "builtins.str": "isalnum isalpha isdigit isidentifier islower isnumeric isspace isupper",
    "datetime.datetime": "replace strftime isoformat date time weekday",
    "datetime.date": "replace strftime isoformat weekday",
    "datetime.timedelta": "total_seconds",
    "pathlib.Path": "joinpath with_name with_suffix with_stem relative_to as_posix match is_absolute",
    "re.Match": "group groups groupdict start end",
}
for _prefix, (_owner, _names) in _PURE.items():
    for _name in _names.split():
        pure(f"{_prefix}.{_name}", getattr(_owner, _name))
for _prefix, _names in _METHODS.items():
    for _name in _names.split():
        pure(f"{_prefix}.{_name}", _method(_name))
for _name in _TEXT_METHODS.split():
    pure(f"builtins.str.{_name}", getattr(str, _name), gives_text=True)
for _name in ("replace", "center", "ljust", "rjust", "zfill"):
    pure(f"builtins.str.{_name}", _sized(getattr(str, _name)), gives_text=True)
for _name in ("join", "basename", "dirname", "normpath"):
    pure(f"os.path.{_name}", getattr(posixpath, _name), gives_text=True)
for _name in ("compile", "match", "search", "fullmatch", "sub", "split", "findall"):
    FUNCTIONS[f"re.Pattern.{_name}"] = pure(f"re.{_name}", _regex(_name), gives_text=_name == "sub")
for _function in (int, float, abs, divmod, ord, chr, range):
    pure(f"builtins.{_function.__name__}", _function)
for _origin in ("os.path.abspath", "os.path.realpath", "pathlib.Path.resolve", "pathlib.Path.absolute"):
    pure(_origin, _resolved if _origin.startswith("pathlib.") else _absolute)
for _origin in (
    "textwrap.dedent",
    "inspect.cleandoc",
    "urllib.parse.urljoin",
    "urllib.parse.quote",
    "shlex.quote",
    "shlex.join",
    "re.escape",
):
    pure(_origin, _lazily(*_origin.rsplit(".", 1)), gives_text=True)
models("pathlib.PurePath", "pathlib.PosixPath", "pathlib.PurePosixPath")(pure("pathlib.Path", PurePosixPath))
models("posixpath.join")(FUNCTIONS["os.path.join"])
pure("os.fspath", str)
pure("json.dumps", _json_text, gives_text=True)
pure("pendulum.datetime", _pendulum_datetime)
pure("pendulum.duration", _pendulum_duration)

CONSTANTS.update({"os.sep": "/", "os.path.sep": "/", "os.pardir": "..", "os.path.pardir": "..", "os.linesep": "\n"})
CONSTANTS.update({"datetime.timezone.utc": datetime.timezone.utc, "datetime.UTC": datetime.timezone.utc})
CONSTANTS.update(
    {f"re.{flag}": int(getattr(re, flag)) for flag in ("I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL")}
)
CONSTANTS.update({f"string.{name}": getattr(string, name) for name in ("ascii_lowercase", "ascii_uppercase", "digits")})


@models("re.sub", "re.Pattern.sub")
def substitute(m: Machine, call: Call, plainly: Modelled = FUNCTIONS["re.sub"]) -> Value:
    replacement = call.get(1, "repl")
    if type(replacement) in (Function, Bound):  # it is called for each match, if there is any
        m.either(UNWRITTEN_TEST, lambda: apply(m, replacement, call.span, UNKNOWN), lambda: None)
    return plainly(m, call)


@models("string.Template")
def template(m: Machine, given: Call) -> Value:
    def fill(name: str, text: str, *args: Any, **kwargs: Any) -> Any:
        if text.count("$") * len(str((args, kwargs))) > 8 * MAX_TEXT:
            raise OverflowError
        return getattr(string.Template(text), name)(*args, **kwargs)

    methods = {
        name: _when_known("string.Template", partial(fill, name), True) for name in ("substitute", "safe_substitute")
    }
    return m.new_object(given.span, {name: Bound(Native(method), given.get(0)) for name, method in methods.items()})
