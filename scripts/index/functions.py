"""What a function takes, and what a constructor does with the keywords that it does not name."""

import ast
import re

from index.scope import UNKNOWN, VALUE, last_name

# Decorators by their last name. After any other, nothing is known about a function.
KEEP_THE_SIGNATURE = [
    "_apply_defaults", "abstractmethod", "asynccontextmanager", "cache", "classmethod", "contextmanager", "deprecated",
    "final", "internal_api_call", "lru_cache", "override", "providers_configuration_loaded", "quota_retry", "retry",
    "staticmethod",
]  # fmt: skip
FILL_IN_ARGUMENTS = [
    "apply_defaults", "fallback_to_default_account", "fallback_to_default_project_id", "provide_bucket_name",
    "provide_session", "unify_bucket_name_and_key",
]  # fmt: skip
HAVE_PLAIN_RESULTS = ["get_connection", "get_connection_from_secrets", "initialize_config"]


def parameters(function):
    """Each named parameter, with its default or None."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults + arguments.kw_defaults
    return {each.arg: default for each, default in zip(positional + arguments.kwonlyargs, defaults, strict=True)}


def signature(function):
    """As in `self / a b= * c= **kwargs`, where `=` marks a default. None if a decorator may change it."""
    decorators = {last_name(each) for each in function.decorator_list}
    if decorators.difference(KEEP_THE_SIGNATURE, FILL_IN_ARGUMENTS):
        return None
    is_filled, arguments = not decorators.isdisjoint(FILL_IN_ARGUMENTS), function.args
    words = [f"{name}=" if default or is_filled else name for name, default in parameters(function).items()]
    if arguments.vararg or arguments.kwonlyargs:
        words.insert(len(words) - len(arguments.kwonlyargs), f"*{arguments.vararg.arg if arguments.vararg else ''}")
    if arguments.posonlyargs:
        words.insert(len(arguments.posonlyargs), "/")
    return " ".join([*words, f"**{arguments.kwarg.arg}"] if arguments.kwarg else words)


def function_entry(function, is_in_class=False):
    text, decorators = signature(function), [last_name(each) for each in function.decorator_list]
    if text is None:
        return VALUE
    if "classmethod" in decorators:
        return ["function", re.sub(r"^\w+=? ?(/ ?)?", "", text)]
    return ["method" if is_in_class and "staticmethod" not in decorators else "function", text]


def returned_class(function, owner=""):
    """The bare name in its annotation, with that of its class for `Self`."""
    name = getattr(function.returns, "id", None) or getattr(function.returns, "value", None)
    return owner if name == "Self" else name if isinstance(name, str) and name.isidentifier() else ""


def function_entries(scope, function, owner=""):
    """The class of its result is kept only where subclasses add little."""
    entries = [function_entry(function, bool(owner))]
    is_wanted = scope.module.startswith("pendulum") or function.name in HAVE_PLAIN_RESULTS
    if is_wanted and entries[0] != VALUE and (name := returned_class(function, owner)):
        entries.append(["returns", f"{scope.module}.{name}"])
    return entries


def constructor_entry(scope, function):
    if (text := signature(function)) is None:
        return VALUE
    defaults = {name: scope.literal(default) for name, default in parameters(function).items() if default}
    rest = function.args.kwarg and function.args.kwarg.arg
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    upward = [node for node in nodes if isinstance(node, ast.Call) and last_name(node) == "__init__"]
    use = KeywordUse(rest, nodes, upward) if rest else None
    given = {each.arg: each.value for call in upward for each in call.keywords if each.arg} | (use.set if use else {})
    detail = {
        "signature": text,
        "defaults": {name: value for name, value in defaults.items() if value is not UNKNOWN},
        "rest": use and use.fate,
        "takes": sorted(use.taken) if use else [],
        "gives": sorted(given),
        "sets": {name: value for name, node in given.items() if (value := scope.literal(node)) is not UNKNOWN},
        "uses": sorted(_used_parameters(function, nodes)),
        "stands_alone": not upward,
        "gives_more": any(
            call.args or any(not each.arg and last_name(each.value) != rest for each in call.keywords)
            for call in upward
        ),
    }
    return ["init", {key: value for key, value in detail.items() if value}]


def _used_parameters(function, nodes):
    """Those with which it does more than to store them under their own name, or to hand them on by it."""
    plain = set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Attribute(_, name)], value) | ast.AnnAssign(ast.Attribute(_, name), _, value):
                plain |= {value} if last_name(value) == name else set()
            case ast.Call(ast.Attribute(_, "__init__"), _, keywords):
                plain |= {each.value for each in keywords if last_name(each.value) == each.arg}
    read = {node.id for node in nodes if isinstance(node, ast.Name) and node not in plain}
    return read.intersection(list(parameters(function))[1:])


class KeywordUse:
    """What becomes of `**kwargs`: it is `forwarded` to the next constructor, `refused`, or `kept`."""

    def __init__(self, name, nodes, upward):
        self.name = name
        self.taken = set()  # the keys that are taken out
        self.set = {}  # the keys that are put in, with their values
        understood = {self._use(node) for node in nodes}
        uses = [node for node in nodes if self._is_it(node)]
        if any(isinstance(node, ast.If) and self._is_it(node.test) and _raises(node) for node in nodes):
            self.fate = "refused"
        elif upward and understood.issuperset(uses) and all(map(self._passes_it, upward)):
            self.fate = "forwarded"
        else:
            self.fate = "kept"

    def _is_it(self, node):
        return isinstance(node, ast.Name) and node.id == self.name

    def _passes_it(self, call):
        return any(not each.arg and self._is_it(each.value) for each in call.keywords)

    def _use(self, node):
        """The mention of the keywords that this node explains, if it does so."""
        match node:
            case ast.Call(ast.Attribute(owner, "pop"), [ast.Constant(key), *_]) if self._is_it(owner):
                self.taken.add(key)
            case ast.Delete([ast.Subscript(owner, ast.Constant(key))]) if self._is_it(owner):
                self.taken.add(key)
            case ast.keyword("additional_params", owner) if self._is_it(owner):  # Amazon's base classes
                self.taken.add("region")
            case ast.Call(ast.Attribute(owner, "setdefault"), [ast.Constant(key), value]) if self._is_it(owner):
                self.set[key] = value
            case ast.Assign([ast.Subscript(owner, ast.Constant(key))], value) if self._is_it(owner):
                self.set[key] = value
            case (
                ast.Call(ast.Attribute(owner, "get" | "keys" | "items" | "copy"))
                | ast.Subscript(owner, _, ast.Load())
                | ast.Compare(_, _, [owner])
                | ast.keyword(None, owner)
                | ast.Assign([ast.Attribute()], owner)
            ):
                pass
            case _:
                return None
        return owner


def _raises(node):
    return any(isinstance(each, ast.Raise) for each in ast.walk(node))
