"""Move a heavy import into the functions that use it."""

from __future__ import annotations

import re

from dagcheck.datafiles import load
from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, MoveImport
from dagcheck.fix.module import Module, entered_functions, outermost, task_time_function
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node
from dagcheck.syntax.positions import Position
from dagcheck.syntax.symbols import Importing, Scope, Spot, annotation_of, imported

_IGNORE_ANNOTATIONS = ("builtins.staticmethod", "builtins.classmethod", "builtins.property")
_READS_ANNOTATIONS = ("get_type_hints", "__annotations__", "get_annotations", "eval_str", r"\.annotation\b")
# These compile a function's code themselves, and take no `import` statement in it.
_COMPILES_FUNCTIONS = (*(rf"{name}\b(?<!\w{name})" for name in ("numba", "triton", "taichi")), r"\.jit\b")
# After these, an import may find another module, or none.
_CHANGES_PATH = (r"sys\.path(\.(remove|pop|clear)\b|(\[.*\])? *=[^=])", r"del sys\.path", r"chdir(?<!\wchdir)\(")


def plan(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    if module.has_any(_COMPILES_FUNCTIONS) or module.has_any(_CHANGES_PATH):
        return None
    entered = entered_functions(finding)
    moves = [
        _move(sources, statement, name, dotted, entered)
        for statement in module.imports
        if statement.node.span == finding.place
        for name, dotted in imported(statement.node)
        if f"{dotted}.".startswith(f"{finding.subject}.")
    ]
    if not moves or None in moves:
        return None
    edits = tuple(filter(None, moves))
    help = "import it inside the functions that use it"
    help += ", and under `if TYPE_CHECKING:` for the annotations" * any(edit.is_for_types for edit in edits)
    return Fix("safe", edits, help)


def is_export(module: Module, statement: Spot[Importing], name: str) -> bool:
    """Whether an import is marked, in one of the usual ways, as being there for other modules."""
    path, line, _, end_line, *_ = statement.node.span
    node = statement.node
    text = "".join(module.lines[line - 1 : end_line])
    aliases = node.aliases if isinstance(node, nodes.ImportFrom) else (node.alias,)
    is_repeated = any(alias.is_renamed and alias.name == alias.target.name == name for alias in aliases)
    is_excused = "F401" in text or "unused-import" in text or text.rstrip().endswith("noqa")
    return statement.scope.is_module and (is_repeated or is_excused or path.endswith("__init__.py"))


def _move(
    sources: Sources, statement: Spot[Importing], name: str, dotted: str, entered: set[Position]
) -> MoveImport | None:
    module, home = sources.module_of(statement), statement.scope
    uses = module.uses(name, home) if name != "*" else []  # a function cannot hold a star import
    # An import that nothing uses may be there for what importing does.
    if not uses or not module.can_leave(statement) or is_export(module, statement, name) or _registers(dotted):
        return None
    functions, is_for_types = [], False
    for use in uses:
        function = task_time_function(use, home, entered)
        if _is_looked_up_later(module, use) and not _is_only_for_type_checkers(sources, use):
            return None
        if function and function.definition and function.definition.node.name != "__del__":  # that may run at shutdown
            functions.append(function)
        elif _is_looked_up_later(module, use) and _can_guard(module, statement):
            is_for_types = True
        else:
            return None
    if _may_lend_submodule(module, statement, dotted, functions) or sources.is_leant_on(dotted):
        return None
    if not sources.is_private(module, name, home):
        return None
    positions = tuple(function.start for function in outermost(scope.definition for scope in functions))
    return MoveImport(statement.start, name, positions, is_for_types)


def _registers(dotted: str) -> bool:
    """Whether importing this changes other libraries, on which a function may rely without naming it."""
    return any(f"{dotted}.".startswith(f"{each}.") for each in load("catalogue/data/imports.toml")["registers"])


def _is_looked_up_later(module: Module, use: Spot[Node]) -> bool:
    """Whether a use is only text when it runs. What evaluates that text looks among the module's globals."""
    return not use.of(nodes.Name) or (module.outline.has_future_annotations and bool(annotation_of(use)))


def _may_lend_submodule(module: Module, statement: Spot[Importing], dotted: str, functions: list[Scope]) -> bool:
    """Whether other code reads `package.part.name` through an import that may not load that part by itself."""
    package = dotted.partition(".")[0]
    others = [
        other.node.alias
        for other in module.imports
        if other is not statement
        and type(other.node) is nodes.Import
        and other.node.alias.name.partition(".")[0] == package
    ]
    submodules = [f"{alias.name}." for alias in others if "." in alias.name]
    for name in {alias.target.name for alias in others}:
        for read in module.reads.get(name, ()):
            owner = module.origin(read.with_attributes().node, read.scope).rpartition(".")[0]
            is_loaded = "." not in owner or any(
                loaded.startswith(f"{owner}.") or f"{owner}.".startswith(loaded) for loaded in submodules
            )
            if not is_loaded and set(functions).isdisjoint(read.scope.outwards()):
                return True
    return False


def _is_only_for_type_checkers(sources: Sources, use: Spot[Node]) -> bool:
    """Whether a use is in an annotation that nothing evaluates."""
    module, annotation = sources.module_of(use), annotation_of(use)
    if not annotation or module.has_any(_READS_ANNOTATIONS):
        return False
    if not (function := annotation.parent.of(nodes.Function)):
        return bool(annotation.scope.definition)  # of a local variable
    if not set(module.decorators(function)) <= set(_IGNORE_ANNOTATIONS):
        return False
    # TaskFlow reads the return annotation of a function that is handed to it, and a mapping makes one XCom of each key.
    if annotation.field == "returns" and re.search("(?i)dict|mapping", module.code(annotation.node)):
        return False
    owner, name = function.scope.owner, function.node.name
    if type(owner.node) is nodes.Class:
        is_plain = not module.decorators(owner) and not owner.node.keywords
        return is_plain and all(_is_just_run(module, read) for read in module.attributes.get(name, ()))
    try:
        uses = sources.uses(module, name, function.scope, only_in_dags=True)
    except NotProved:
        return False
    return all(_is_just_run(sources.module_of(read), read) for read in uses)


def _is_just_run(module: Module, read: Spot[Node]) -> bool:
    """Whether a function is called, or given to an operator, and so not to anything that reads annotations."""
    if read.keyword == "python_callable" and (call := read.taker):
        return module.calls_airflow(call) and module.origin(call.node, call.scope).endswith(("Operator", "Sensor"))
    return read.field == "callee"


def _can_guard(module: Module, statement: Spot[Importing]) -> bool:
    """Whether the import can go under `if TYPE_CHECKING:`."""
    flags = module.top.bindings.get("TYPE_CHECKING", [])
    is_flag_sound = all(
        flag.of(nodes.ImportFrom) and flag.parent is module.top.owner and flag.start < statement.start for flag in flags
    )
    return statement.parent is module.top.owner and is_flag_sound
