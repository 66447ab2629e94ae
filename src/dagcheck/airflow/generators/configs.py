"""A mapping from a generator's files, which remembers where each key was written."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager

from dagcheck.airflow.state import building, state_of
from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.attributes import get_attribute
from dagcheck.evaluate.calls import call_value
from dagcheck.evaluate.imports import import_dotted
from dagcheck.evaluate.library.importing import load_specified, specify
from dagcheck.evaluate.library.open_files import inside
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.mappings import keys_of
from dagcheck.evaluate.values import Dict, List, Unknown, Value
from dagcheck.snapshot.events import Factory
from dagcheck.snapshot.sites import Span, Trail


class NotReadable(Exception):
    """Something that shapes a DAG is not known, or is not of the form that the generator wants."""


class Config:
    """Changing it leaves the dict that it was made from as it is."""

    def __init__(self, span: Span, mapping: Value = None) -> None:
        self.span = span
        self.values: dict[str, Value] = {}
        self.spans: dict[str, Span] = {}
        if mapping is None:
            return
        if type(mapping) is not Dict or (keys := keys_of(mapping)).is_loose or not all(type(k) is str for k in keys):
            raise NotReadable
        self.values, self.spans = dict(mapping.data), dict(mapping.data.spans)

    def __contains__(self, key: str) -> bool:
        """Generators take a key that is None for one that is absent."""
        return self.values.get(key) is not None

    def get(self, key: str, default: Value = None) -> Value:
        return self.values.get(key, default)

    def pop(self, key: str) -> Value:
        return self.values.pop(key, None)

    def at(self, key: str) -> Span:
        return self.spans.get(key, self.span)

    def put(self, key: str, value: Value, span: Span | None = None) -> None:
        self.values[key], self.spans[key] = value, span or self.at(key)

    def convert(self, key: str, change: Callable[[Value], Value], new_key: str = "") -> None:
        if key in self:
            self.put(new_key or key, change(self.pop(key)), self.at(key))

    def child(self, key: str) -> Config:
        return Config(self.at(key), self.get(key))

    def names(self, key: str) -> list[str]:
        return [text(item) for item in items(self.get(key))]

    def only(self, keys: Container[str]) -> Config:
        result = Config(self.span)
        result.values, result.spans = {key: value for key, value in self.values.items() if key in keys}, {**self.spans}
        return result

    def over(self, defaults: Config, m: Machine | None = None) -> Config:
        """With a machine, dicts that both have are merged too, to any depth."""
        result = Config(self.span)
        result.values, result.spans = {**defaults.values, **self.values}, {**defaults.spans, **self.spans}
        for key in self.values if m else ():
            if m and type(self.get(key)) is Dict and type(defaults.get(key)) is Dict:
                m.spend()
                result.values[key] = self.child(key).over(defaults.child(key), m).as_dict(m)
        return result

    def as_dict(self, m: Machine) -> Dict:
        return m.new_dict(self.values, self.spans)

    def as_call(self, *args: Value) -> Call:
        call = Call(self.span, list(args), dict(self.values), self.spans)
        call.is_checked = True
        return call


def items(value: Value) -> list[Value]:
    if value is None or type(value) is tuple:
        return list(value or ())
    if type(value) is not List or value.data.is_loose:
        raise NotReadable
    return list(value.data)


def text(value: Value) -> str:
    if type(value) is not str:
        raise NotReadable
    return value


@contextmanager
def generating(m: Machine, call: Call, function: str) -> Iterator[None]:
    """What happens in here is traced to the call of the generator."""
    building(m)
    trail, m.trail = m.trail, Trail(m.trail, call.span, function)
    try:
        yield
    finally:
        m.trail = trail


def give_up(m: Machine, library: str, span: Span) -> None:
    """There are DAGs here that cannot be read."""
    building(m).is_lost = True
    m.note(Factory(library, m.moment(span), is_sure=True))


def locate(m: Machine, path: Value) -> str | None:
    """Where a file or folder is in the project. An unknown start is passed over if the DAG folder's name follows."""
    if isinstance(path, Unknown) and path.parts and type(end := path.parts[-1]) is str:
        folder = state_of(m).dag_folder
        _, name, rest = f"{end}/".partition(f"/{posixpath.basename(folder)}/")
        path = name and posixpath.join(folder, rest)
    found = inside(m, path)
    return found if found is not None and files.kind(m, found) else None


def imported(m: Machine, dotted: Value, span: Span) -> Value:
    """What a dotted name stands for."""
    m.at = span
    return import_dotted(m, dotted, span)


def from_file(m: Machine, path: str | None, name: Value, span: Span) -> Value:
    """A name in a Python file that is loaded by its path."""
    if path is None or not path.endswith(".py") or type(name) is not str:
        return Unknown()
    module_name, location = posixpath.basename(path).removesuffix(".py"), posixpath.join(m.modules.world.root, path)
    module = load_specified(m, Call(span, [specify(m, Call(span, [module_name, location]))]))
    return get_attribute(m, module, name, span)


def call_at(m: Machine, callee: Value, call: Call) -> Value:
    m.at = call.span
    return call_value(m, callee, call)


def stock(m: Machine, name: str, span: Span) -> Value:
    """One of Airflow's own operators, such as `operators.python.PythonOperator`, from where the release keeps it."""
    package = "airflow.providers.standard" if state_of(m).library.airflow.oldest >= (3, 0) else "airflow"
    return imported(m, f"{package}.{name}", span)
