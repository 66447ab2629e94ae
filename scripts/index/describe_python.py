"""Prints the namespaces of the standard library of the Python that runs it, which may be as old as 3.8."""

import dis
import importlib
import inspect
import json
import pkgutil
import sys

# Importing these does something, or other packages stand in for them.
SKIPPED = {"antigravity", "this", "idlelib", "turtledemo", "test", "tests", "lib2to3", "distutils", "encodings"}
# Programs and other platforms add names to these.
OPEN = {"builtins", "site", "errno"}
namespaces = {}


def signature(function):
    try:
        parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    except (ValueError, TypeError, AttributeError, NameError):
        return None
    if function is inspect.Parameter or function is inspect.Signature:  # their defaults are the mark of having none
        return None
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in parameters
    ]
    return str(inspect.Signature(bare))[1:-1].replace(",", "").replace("=0", "=")


def entry(owner, name, raw):
    """`raw` is the member as it is stored, and not as it is fetched."""
    if inspect.ismodule(raw):
        return ["is", raw.__name__]
    if inspect.isclass(raw):
        return ["class", describe_class(raw)]
    is_method = inspect.isclass(owner) and (inspect.isfunction(raw) or type(raw) is type(str.join))
    member = getattr(owner, name, None)
    is_function = inspect.isfunction(member) or inspect.ismethod(member) or inspect.isbuiltin(member)
    text = signature(member) if is_method or is_function else None
    return ["value", None] if text is None else ["method" if is_method else "function", text]


def members(owner):
    return {name: [entry(owner, name, raw)] for name, raw in list(vars(owner).items()) if not name.startswith("_")}


def stored_by(cls):
    """The attributes that its methods assign."""
    methods = filter(inspect.isfunction, list(vars(cls).values()))
    return {each.argval for method in methods for each in dis.get_instructions(method) if each.opname == "STORE_ATTR"}


def describe_class(cls):
    key = f"{cls.__module__}:{cls.__qualname__}"
    if key not in namespaces:
        names = namespaces[key] = {}
        names.update({name: [["attribute", None]] for name in dir(type(cls)) if not name.startswith("_")})
        names.update({name: [["attribute", None]] for name in stored_by(cls)})
        names.update(members(cls))
        names[""] = [["exists", None], ["bases", [describe_class(base) for base in cls.__bases__]]]
        own = vars(cls)
        if (cls.__dictoffset__ and cls.__module__ != "enum") or "__getattr__" in own:
            names[""].append(["open-instances", None])
        if "__getattr__" in own:
            names[""].append(["answers-all", None])
        if cls is not object and own.keys() & {"__init__", "__new__"} and cls.__module__ != "typing":
            text = signature(cls)
            names["__init__"] = [["value", None] if text is None else ["init", constructor(text)]]
    return key


def constructor(text):
    return {"signature": f"self {text}".strip(), **({"rest": "kept"} if "**" in text else {})}


def describe_module(name):
    parts = name.split(".")
    if any(part.startswith("_") for part in parts):
        return
    facts = [["exists", None]]
    try:
        module = None if SKIPPED.intersection(parts) else importlib.import_module(name)
    except Exception:  # it is for another platform
        module = None
    namespaces[name] = {**(members(module) if module else {}), "": facts}
    if module is None or name in OPEN or "__getattr__" in vars(module):
        facts.append(["open", None])
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        describe_module(f"{name}.{child.name}")


if __name__ == "__main__":
    for top in sorted({*sys.builtin_module_names, *(each.name for each in pkgutil.iter_modules(sys.path))}):
        describe_module(top)
    json.dump({"version": "{}.{}".format(*sys.version_info), "namespaces": namespaces}, sys.stdout)
