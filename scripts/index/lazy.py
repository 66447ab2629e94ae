"""The names that a module serves through `__getattr__`, and the modules that Airflow makes up for old paths."""

import ast

from index.scope import VALUE, bind, last_name, strings_in

OPEN = ["open", None]


def read_getattr(scope, tree, node):
    """`node` is the function, or a call that makes one out of the module's tables."""
    is_made = isinstance(node, ast.Call)
    used = scope.expressions if is_made else {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    served = {}
    for table in (scope.expressions[name] for name in used if name in scope.expressions):
        served |= _rows(scope, table)
    if is_made:
        for statement in ast.walk(tree):
            match statement:
                case ast.Assign([ast.Subscript(_, key)], value):
                    served |= _rows(scope, ast.Dict([key], [value]))
    else:
        tests = (each for each in ast.walk(node) if isinstance(each, ast.Compare | ast.MatchValue))
        words = [word for test in tests for word in strings_in(test)]
        starts = [word for each in ast.walk(node) if last_name(each) == "startswith" for word in strings_in(each)]
        names = (start + word for start in ["", *starts] for word in words)
        served = {name: [] for name in names if name.isidentifier()} | served
    imports = [each for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)]
    imported = dict(pair for statement in imports for pair in scope.imported_by(statement))
    for name, targets in served.items():
        targets = targets or ([imported[name]] if name in imported else list(_sources(node, name)))
        bind(scope.names, name, [["is", target] for target in targets] or [VALUE], is_certain=False)
    if not served or not (last_name(node) == "create_module_getattr" if is_made else _refuses_the_rest(node)):
        scope.names[""].append(OPEN)


def _rows(scope, table):
    """Each name of a table, with the origins that its row may mean. Those that mean nothing do no harm."""
    match table:
        case ast.Set(items) | ast.Tuple(items) | ast.List(items):
            rows = [(item, []) for item in items]
        case ast.Dict(keys, values):
            rows = zip(keys, map(strings_in, values), strict=True)
        case _:
            rows = []
    result = {}
    for key, words in rows:
        if isinstance(name := getattr(key, "value", None), str) and name.isidentifier():
            paths = [scope.absolute(word) for word in words if "." in word and " " not in word]
            names = dict.fromkeys([name, *filter(str.isidentifier, words)])
            whole = [path for path in paths if "" in words or path.endswith(f".{name}") or not path.islower()]
            result[name] = whole + [f"{path}.{each}" for path in paths for each in names]
    return result


def _sources(function, name):
    """Where a function that is asked for this name fetches it from."""
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name("getattr"), [ast.Attribute() as module, ast.Name()]):
                yield f"{ast.unparse(module)}.{name}"
            case ast.JoinedStr([ast.Constant(prefix), ast.FormattedValue()]) if " " not in prefix:
                yield prefix + name


def _refuses_the_rest(function):
    def fetches_anything(statement):
        return any(last_name(each) == "getattr" for each in ast.walk(statement))

    for statement in function.body:
        match statement:
            case ast.Raise() | ast.If(
                ast.UnaryOp(ast.Not()) | ast.Compare(_, [ast.NotIn() | ast.Is()]), [*_, ast.Raise()]
            ):
                return True
            case ast.If(ast.Compare(_, [ast.NotEq()])) if _refuses_the_rest(statement):
                return True
            case ast.Try() | ast.With() if fetches_anything(statement):
                return False
            case ast.Try([ast.Assign(_, ast.Subscript())], [ast.ExceptHandler(_, _, [ast.Raise()])]):
                return True
    return False


def read_redirects(scope, call):
    """`add_deprecated_classes({module: {name: origin}}, __name__)`."""
    table = call.args[0] if call.args else call.keywords[0].value
    table = scope.expressions.get(last_name(table), table)
    for key, rows in zip(table.keys, table.values, strict=True):
        module = scope.module if last_name(key) == "__name__" else f"{scope.module}.{key.value}"
        names = scope.namespaces.setdefault(module, {"": [["exists", None]]})
        if not isinstance(rows, ast.Dict):
            names[""].append(OPEN)
            continue
        for name, value in zip(map(ast.literal_eval, rows.keys), rows.values, strict=True):
            target = getattr(scope.expressions.get(last_name(value), value), "value", "")
            bind(names, *(("", [["star", target]]) if name == "*" else (name, [["is", target]])), is_certain=False)
