"""Importing by a computed name or path, and `sys.path`."""

from __future__ import annotations

import posixpath

from dagcheck.evaluate import files
from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.attributes import find_attribute
from dagcheck.evaluate.calls import opaque_result
from dagcheck.evaluate.foreign import Foreign, Native
from dagcheck.evaluate.importing import loading
from dagcheck.evaluate.iterating import iterate
from dagcheck.evaluate.library.registry import CONSTANTS, models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.uncertainty import options, present
from dagcheck.evaluate.values import CONSTANT_TYPES, UNKNOWN, Outside, Value
from dagcheck.project.finder import Location
from dagcheck.snapshot.sites import Span


def _locate(m: Machine, path: Value) -> str | None:
    return m.modules.world.locate(str(path)) if type(path) in CONSTANT_TYPES and path else None


@models("importlib.import_module")
def import_by_name(m: Machine, call: Call) -> Value:
    name, package = call.get(0, "name"), call.get(1, "package")
    if type(name) is str and type(package) is str and name.startswith("."):
        name = package + name
    if type(name) is not str or not all(part.isidentifier() for part in name.split(".")):
        return opaque_result(m, None, call)
    modules = loading.import_absolute(m, name, call.span)
    return modules[-1] if modules else Outside(name, m.host.imported(m, name, None, call.span))


@models("__import__")
def import_package(m: Machine, call: Call) -> Value:
    module = import_by_name(m, call.with_args(call.args[:1]))
    return module if type(name := call.get(0)) is str and ("." not in name or call.get(3, "fromlist")) else UNKNOWN


@models("pydoc.locate")
def import_member(m: Machine, call: Call) -> Value:
    if type(dotted := call.get(0)) is not str:
        return opaque_result(m, None, call)
    module, _, name = dotted.rpartition(".")
    return present(find_attribute(m, import_by_name(m, call.with_args([module])), name, call.span), UNKNOWN)


class Specification(Foreign):
    """Of a module in the project. The module runs when it is made, a line or two before `exec_module` would run it."""

    def __init__(self, name: str, path: str) -> None:
        self.name = name
        self.path = path

    def get(self, m: Machine, name: str, span: Span) -> Value:
        return {"loader": self, "exec_module": Native(lambda m, call: None), "name": self.name}.get(name, UNKNOWN)


@models("importlib.util.spec_from_file_location")
def specify(m: Machine, call: Call) -> Value:
    name, path = call.get(0, "name"), _locate(m, call.get(1, "location"))
    if type(name) is str and path and path.endswith(".py") and files.kind(m, path) == "file":
        return Specification(name, path)
    return opaque_result(m, None, call)


@models("importlib.util.module_from_spec")
def load_specified(m: Machine, call: Call) -> Value:
    if type(specification := call.get(0, "spec")) is not Specification:
        return opaque_result(m, None, call)
    return loading.load(m, specification.name, Location(specification.path), call.span)


@models("pkgutil.iter_modules")
def list_modules(m: Machine, call: Call) -> Value:
    folders, prefix = (
        [_locate(m, each) for each in iterate(m, call.get(0, "path") or (), call.span)],
        call.get(1, "prefix", ""),
    )
    if len(folders) != 1 or folders[0] is None or type(prefix) is not str:
        return opaque_result(m, None, call)
    found = []
    for name in files.names(m, folders[0]):
        is_package = files.kind(m, posixpath.join(folders[0], name, "__init__.py")) == "file"
        if is_package or (name.endswith(".py") and name != "__init__.py"):
            fields = {"module_finder": UNKNOWN, "name": prefix + name.removesuffix(".py"), "ispkg": is_package}
            found.append(m.new_object(call.span, fields, tuple(fields.values())))
    return m.new_list(found)


class SearchPath(Foreign):
    """`sys.path`, where a known folder of the project becomes an import root."""

    def get(self, m: Machine, name: str, span: Span) -> Value:
        def add(m: Machine, call: Call) -> None:
            given = call.get(1 if name == "insert" else 0)
            for folder in iterate(m, given, span) if name == "extend" else options(given):
                if (path := _locate(m, folder)) is not None:
                    loading.add_root(m, path, first=name == "insert")
                else:
                    m.change("imports")

        return Native(add) if name in ("insert", "append", "extend") else UNKNOWN


@models("site.addsitedir")
def add_site(m: Machine, call: Call) -> None:
    m.change("imports")


CONSTANTS["sys.path"] = SearchPath()
