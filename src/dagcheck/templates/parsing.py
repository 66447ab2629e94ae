"""From a text to its outline. Jinja takes long to import, so this module is loaded only for a text that is new."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jinja2 import Environment, TemplateSyntaxError, nodes

from dagcheck.snapshot.templates import HOLE, Broken, Include, Outline, Pull, Read

_JINJA = Environment(extensions=["jinja2.ext.do"])  # as Airflow sets it up
_BUILT_IN = {(name,) for name in (*_JINJA.globals, "self", "super", "loop", "caller", "varargs", "kwargs")}
_PULL_PARAMETERS = ("task_ids", "dag_id", "key", "include_prior_dates")
_IS_UNFINISHED = re.compile(r"end of template|Missing end|unexpected char ['\"]['\"]")
_ENDS_EARLIER_PART = re.compile(r"#}|{%[-+]?\s*(end|el)")
_DURATIONS = (("timedelta",), ("relativedelta",))
_Path = tuple[str, ...]


def outline(text: str) -> Outline:
    try:
        return _Reader().outline(_JINJA.parse(text))
    except TemplateSyntaxError as error:
        return Outline(_beside_holes(text) if HOLE in text else _broken(error))
    except (RecursionError, ValueError):  # it nests too deeply, or holds a number with thousands of digits
        return Outline()


def _broken(error: TemplateSyntaxError, lines_before: int = 0) -> Broken:
    return Broken((error.message or "").removesuffix("."), error.lineno + lines_before)


def _beside_holes(text: str) -> Broken | None:
    """An error before the first hole or after the last, which nothing in a hole can mend."""
    head, tail = text.partition(HOLE)[0], text.rpartition(HOLE)[2]
    whole_tags = re.match(r"(?s).*(}}|%})", head)
    if whole_tags and (error := _error(whole_tags[0])) and not _IS_UNFINISHED.search(error.message or ""):
        return _broken(error)
    opening = re.search(r"{[{%#]", tail)
    if opening and not _ENDS_EARLIER_PART.search(tail) and (error := _error(tail[opening.start() :])):
        return _broken(error, text.count("\n") - tail.count("\n", opening.start()))
    return None


def _error(text: str) -> TemplateSyntaxError | None:
    try:
        _JINJA.parse(text)
    except TemplateSyntaxError as error:
        return error
    return None


class _Reader:
    """A name that is defined or tested anywhere in a template counts as that everywhere in it."""

    def __init__(self) -> None:
        self._reads: list[Read] = []
        self._pulls: list[Pull] = []
        self._includes: list[Include] = []
        self._provided: set[_Path] = set()
        self._follows_hole = False
        self._is_optional = False  # it is only reached if something is defined, or is not
        self._tests = 0

    def outline(self, tree: nodes.Template) -> Outline:
        self._visit(tree, False)
        is_child = any(isinstance(node, nodes.Extends) for node in tree.body)  # its parent may define any name
        known = self._provided | _BUILT_IN
        reads = [read for read in dict.fromkeys(self._reads) if not read.is_among(known)]
        reads = [read for read in reads if read.kind != "name"] if is_child else reads
        return Outline(None, tuple(reads), tuple(self._pulls), tuple(self._includes), frozenset(self._provided))

    def _visit(self, node: nodes.Node, is_conditional: bool, user: nodes.Node | None = None) -> None:
        """`user` is the call of this node, or the filter or the sum that is applied to it."""
        if isinstance(node, nodes.Name) and node.ctx != "load":
            self._provided.add((node.name,))
        elif path := _path(node):
            if HOLE not in path[0] and not self._is_optional:
                read = Read("name", path, node.lineno, is_conditional=is_conditional, follows_hole=self._follows_hole)
                self._reads.append(_as_used(read, user))
            self._follows_hole |= HOLE in path[0]
        elif isinstance(node, (nodes.If, nodes.CondExpr, nodes.And, nodes.Or, nodes.For)):
            self._visit_choice(node, is_conditional)
        elif isinstance(node, (nodes.Filter, nodes.Test)):
            self._visit_filter(node, is_conditional)
        elif isinstance(node, nodes.Call):
            self._note_call(node, is_conditional)
            for child in node.iter_child_nodes():
                self._visit(child, is_conditional, node if child is node.node else None)
        elif isinstance(node, (nodes.Add, nodes.Sub)):
            self._visit(node.left, is_conditional, node)
            self._visit(node.right, is_conditional)
        else:
            self._note(node, is_conditional)
            for child in node.iter_child_nodes():
                self._visit(child, is_conditional or isinstance(node, nodes.Macro))

    def _visit_choice(self, node: nodes.Node, is_conditional: bool) -> None:
        first = {nodes.For: "iter", nodes.And: "left", nodes.Or: "left"}.get(type(node), "test")
        tests, was_optional = self._tests, self._is_optional
        self._visit(getattr(node, first), is_conditional)
        # In `logical_date or execution_date`, the second is there for another release.
        self._is_optional |= self._tests > tests or (isinstance(node, nodes.Or) and isinstance(node.left, nodes.Name))
        for child in node.iter_child_nodes(exclude=[first]):
            self._visit(child, True)
        self._is_optional = was_optional

    def _visit_filter(self, node: nodes.Filter | nodes.Test, is_conditional: bool) -> None:
        is_test = isinstance(node, nodes.Test)
        if node.name not in (_JINJA.tests if is_test else _JINJA.filters) and HOLE not in node.name:
            self._reads.append(Read("test" if is_test else "filter", (node.name,), node.lineno))
        takes_undefined = is_test or node.name in ("default", "d")
        if takes_undefined and node.node and (path := _path(node.node)):
            self._allow(path)
        was_optional = self._is_optional
        for child in node.iter_child_nodes():
            self._visit(child, is_conditional, node if child is node.node else None)
            self._is_optional |= takes_undefined
        self._is_optional = was_optional

    def _allow(self, path: _Path) -> None:
        self._provided.add(path)
        self._tests += 1

    def _note(self, node: nodes.Node, is_conditional: bool) -> None:
        if isinstance(node, nodes.TemplateData):
            self._follows_hole |= HOLE in node.data
        elif isinstance(node, nodes.Macro):
            self._provided.add((node.name,))
        elif isinstance(node, nodes.Compare):  # `"day" in params`
            if (key := _text(node.expr)) and (owner := _path(node.ops[0].expr)) and node.ops[0].op in ("in", "notin"):
                self._allow((*owner, key))
        elif isinstance(node, nodes.Import):
            self._provided.add((node.target,))
        elif isinstance(node, nodes.FromImport):
            self._provided.update((name if isinstance(name, str) else name[1],) for name in node.names)
        if isinstance(node, (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
            is_optional = is_conditional or (isinstance(node, nodes.Include) and node.ignore_missing)
            if name := _text(node.template):
                self._includes.append(Include(name, node.lineno, is_optional))

    def _note_call(self, call: nodes.Call, is_conditional: bool) -> None:
        *owner, method = _path(call.node) or ("",)
        if method == "get" and call.args and (key := _text(call.args[0])):
            self._allow((*owner, key))
        elif method == "xcom_pull" and owner in (["ti"], ["task_instance"]) and not (call.dyn_args or call.dyn_kwargs):
            self._pulls += _pulls(call, is_conditional)


def _as_used(read: Read, user: nodes.Node | None) -> Read:
    if isinstance(user, nodes.Call):
        keywords = tuple(each.key for each in user.kwargs if HOLE not in each.key)
        is_open = user.dyn_args or user.dyn_kwargs or HOLE in repr(user)
        return read._replace(is_called=True, keywords=keywords, positional=None if is_open else len(user.args))
    if isinstance(user, (nodes.Add, nodes.Sub)):
        adds_time = isinstance(user.right, nodes.Call) and _path(user.right.node)[-1:] in _DURATIONS
        return read._replace(is_in_arithmetic=adds_time or isinstance(user, nodes.Sub))
    return read._replace(filter=user.name) if isinstance(user, nodes.Filter) else read


def _pulls(call: nodes.Call, is_conditional: bool) -> Iterator[Pull]:
    given = dict(zip(_PULL_PARAMETERS, call.args, strict=False)) | {each.key: each.value for each in call.kwargs}
    given = {name: node for name, node in given.items() if not (isinstance(node, nodes.Const) and not node.value)}
    if ids := given.get("task_ids"):
        is_own = "dag_id" not in given or _path(given["dag_id"])[-1:] == ("dag_id",)
        dag_id = None if is_own else _text(given["dag_id"]) or HOLE
        is_from_other_runs = "include_prior_dates" in given or "run_id" in given
        for item in ids.items if isinstance(ids, (nodes.List, nodes.Tuple)) else [ids]:
            if task_id := _text(item):
                yield Pull(task_id, item.lineno, dag_id, is_from_other_runs, is_conditional)


def _text(node: nodes.Node) -> str | None:
    is_known = isinstance(node, nodes.Const) and isinstance(node.value, str) and HOLE not in node.value
    return node.value if is_known else None  # type: ignore[attr-defined]


def _path(node: nodes.Node) -> _Path:
    """`a.b["c"]` as its names; empty for any other expression."""
    if isinstance(node, nodes.Name):
        return (node.name,)
    if not isinstance(node, (nodes.Getattr, nodes.Getitem)):
        return ()
    key = node.attr if isinstance(node, nodes.Getattr) else _text(node.arg)
    return (*owner, key) if key and HOLE not in key and (owner := _path(node.node)) else ()
