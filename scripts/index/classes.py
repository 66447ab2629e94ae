"""Reads a class statement."""

import ast
import re

from index.functions import constructor_entry, function_entries
from index.scope import UNKNOWN, VALUE, bind, last_name, statements, strings_in, targets_of

# Decorators and metaclasses, by their last name, that add no public member.
PLAIN = {"deprecated", "total_ordering", "runtime_checkable", "final", "ABCMeta", "BaseOperatorMeta", "poke_mode_only"}
WRITE_A_CONSTRUCTOR = {"dataclass", "define", "frozen", "mutable"}
# SQLAlchemy may add members to a model through the relationships of others, but none points at these two.
MODEL, PLAIN_MODELS = "airflow.models.base.Base", ("Variable", "Connection")
INSTANCE_ATTRIBUTE = re.compile(r"\b(?:self|cls)\.([a-zA-Z]\w*)\b(?!\()|setattr_*\(\s*self,\s*[\"'](\w+)")
DYNAMIC_ATTRIBUTES = re.compile(
    r"def __getattr(ibute)?__\(|\bsetattr\(\s*self,\s*(?!self\.conn_name)[^\"'\s]|self\.__dict__\.update"
)
RENDERING = re.compile(r"render_template|_render_nested|prepare_template|resolve_template_files|get_template_env|jinja")
# These fill in what `copy` and `pickle` took from another instance, and so bring no new name.
COPYING = {"__deepcopy__", "__setstate__", "__copy__"}


def read_class(scope, node, key):
    """Adds its namespace to the scope's, and returns the entry that leads there."""
    bases = [scope.origin(each.value if isinstance(each, ast.Subscript) else each) or "" for each in node.bases]
    names = {"": [["exists", None], ["bases", bases]]}
    methods = {}
    for statement, is_certain in statements(node.body):
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            methods[statement.name] = statement
        for name, *entries in _members(scope, statement, key, names):
            bind(names, name, entries, is_certain)

    makers = {last_name(each) for each in [*node.decorator_list, *(each.value for each in node.keywords)]}
    if node.name in PLAIN_MODELS and MODEL in bases:
        bases.remove(MODEL)
        names |= {"metadata": [VALUE], "registry": [VALUE]}
        names[""].append(["open-instances", None])
    if (is_unknown := makers - PLAIN - WRITE_A_CONSTRUCTOR) or "__new__" in methods:
        names[""].append(["open" if is_unknown else "open-instances", None])
        names["__init__"] = [VALUE]
    elif makers & WRITE_A_CONSTRUCTOR and "__init__" not in names:
        names["__init__"] = [_written_constructor(scope, node)]
    elif bases == ["pydantic.BaseModel"] and 'extra="forbid"' in scope.text(node) and "__init__" not in names:
        names["__init__"] = [_model_constructor(node)]
    for statement in (each for block in node.body if isinstance(block, ast.If) for each in block.body):
        for name in targets_of(statement):  # declared for type checkers, and set by others
            names.setdefault(name, [["attribute", None]])
    texts = {name: scope.text(method) for name, method in methods.items()}
    if any(DYNAMIC_ATTRIBUTES.search(text) for name, text in texts.items() if name not in COPYING):
        names[""].append(["open-instances", None])
    if methods.keys() & {"__getattr__", "__getattribute__"}:
        names[""].append(["answers-all", None])
    for name in {"".join(groups) for groups in INSTANCE_ATTRIBUTE.findall(scope.text(node))}:
        names.setdefault(name, [["attribute", None]])
    if re.search(r"self\.template_fields\b[^=\n]*\+?= ", texts.get("__init__", "")):
        names[""].append(["more-fields", None])
    if any(map(RENDERING.search, texts.values())):
        names[""].append(["renders", None])
    if "execute" in texts:
        names[""].append(["defers", "self.defer(" in texts["execute"]])
    if "__init__" in methods:
        names[""] += _lookups(scope, methods)
    for name, entries in names.items():
        bind(scope.namespaces.setdefault(key, {}), name, entries, is_certain=False)
    return ["class", key]


def _members(scope, statement, key, earlier):
    match statement:
        case ast.FunctionDef("__init__"):
            yield "__init__", constructor_entry(scope, statement)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            yield name, *function_entries(scope, statement, key.partition(":")[2])
        case ast.ClassDef(name):
            yield name, read_class(scope, statement, f"{key}.{name}")
        case ast.Import() | ast.ImportFrom():
            yield from ((name, VALUE) for name, _ in scope.imported_by(statement))
    value = getattr(statement, "value", None)
    for name in targets_of(statement):
        if name in ("template_fields", "template_ext") and value:
            yield name, fields_entry(scope, value)
        elif last_name(value) == "staticmethod" and last_name(value.args[0]) not in earlier:
            yield name, ["is", origin] if (origin := scope.origin(value.args[0])) else VALUE
        elif name == "conn_name_attr" and isinstance(attribute := scope.literal(value), str):
            yield from ((name, VALUE), (attribute, ["attribute", None]))
        elif name.isupper() and key.endswith("Rule") and isinstance(text := scope.literal(value), str):
            yield name, ["value", text]
        else:
            yield name, VALUE if value or not isinstance(statement, ast.AnnAssign) else ["attribute", None]


def fields_entry(scope, node):
    """A collection of strings, made of literals and of other such collections."""
    detail = {"names": [], "from": [], "without": [], "loose": False}

    def add(part):
        match part:
            case ast.Constant(str(name)):
                detail["names"].append(name)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                for item in items:
                    add(item)
            case ast.Starred(inner):
                add(inner)
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
                add(left)
                add(right)
            case ast.BinOp(left, ast.Sub(), ast.Set() as right):
                add(left)
                detail["without"] += strings_in(right)
            case ast.Call(ast.Name("tuple" | "set" | "list" | "sorted" | "frozenset"), items):
                add(ast.Tuple(items))
            case ast.Call(ast.Attribute(first, "union"), items):
                add(ast.Tuple([first, *items]))
            case ast.Call(function, items) if last_name(function).endswith("template_fields"):
                add(ast.Tuple([function, *items]))
            case ast.Name(name) if isinstance(scope.expressions.get(name), ast.Tuple | ast.List | ast.Set):
                add(scope.expressions[name])
            case ast.Name() | ast.Attribute() if origin := scope.origin(part):
                detail["from"].append(origin)
            case _:
                detail["loose"] = True

    add(node)
    return ["fields", {key: value for key, value in detail.items() if value}]


def _written_constructor(scope, node):
    """The one that attrs or dataclasses writes."""
    calls = [each for each in node.decorator_list if isinstance(each, ast.Call)]
    options = {each.arg: each.value for call in calls for each in call.keywords}
    transformer = last_name(options.get("field_transformer"))
    if "init" in options or (transformer and not transformer.endswith("to_kw_only")):
        return VALUE
    is_attrs = "dataclass" not in map(last_name, node.decorator_list)
    methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
    decorators = {ast.unparse(each) for method in methods for each in method.decorator_list}
    positional, by_name, defaults = ["self"], [], {}
    for field in node.body:
        if isinstance(field, ast.Assign) and last_name(field.value) in ("field", "ib"):
            return VALUE
        if not isinstance(field, ast.AnnAssign) or "ClassVar" in ast.unparse(field.annotation):
            continue
        if last_name(field.annotation) == "KW_ONLY":
            return VALUE
        settings = {"default": field.value} if field.value else {}
        if isinstance(field.value, ast.Call) and last_name(field.value) in ("field", "ib"):
            settings = {each.arg: each.value for each in field.value.keywords}
        if scope.literal(settings.get("init")) is False:
            continue
        name = field.target.id.lstrip("_") if is_attrs else field.target.id
        name = scope.literal(settings["alias"]) if "alias" in settings else name
        has_default = settings.keys() & {"default", "factory", "default_factory"}
        is_by_name = scope.literal(settings.get("kw_only", options.get("kw_only"))) is True
        words = by_name if is_by_name or (transformer and len(positional) > 1) else positional
        words.append(f"{name}=" if has_default or f"{field.target.id}.default" in decorators else name)
        if (value := scope.literal(settings.get("default"))) is not UNKNOWN:
            defaults[name] = value
    text = " ".join([*positional, "*", *by_name] if by_name else positional)
    return ["init", {"signature": text, "defaults": defaults, "written": True}]


def _model_constructor(node):
    """A pydantic model takes its fields, also under their aliases."""
    fields = [
        each for each in node.body if isinstance(each, ast.AnnAssign) and "ClassVar" not in ast.unparse(each.annotation)
    ]
    words = [word for field in fields for word in [field.target.id, *strings_in(field)] if word.isidentifier()]
    return ["init", {"signature": " ".join(["self", "*", *(f"{word}=" for word in dict.fromkeys(words))])}]


def _lookups(scope, methods):
    """Whether the constructor looks a connection up, itself or through its class's methods, and the hooks it makes."""
    reached = ["__init__"]
    for name in reached:
        for node in ast.walk(methods[name]):
            match node:
                case ast.Attribute(ast.Name(), "get_connection"):
                    yield ["connects", None]
                case ast.Attribute(ast.Name("self"), other, ast.Load()) if other in methods and other not in reached:
                    reached.append(other)
    for statement in methods["__init__"].body:
        value = getattr(statement, "value", None)
        if isinstance(value, ast.Call) and last_name(value).endswith("Hook") and (hook := scope.origin(value.func)):
            yield ["builds", hook]
