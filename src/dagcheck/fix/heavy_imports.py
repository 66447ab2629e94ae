"""Move a heavy import into the functions that use it."""

from __future__ import annotations

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix, MoveImport
from dagcheck.fix.module import Module, entered_functions, outermost, task_time_function
from dagcheck.syntax import nodes
from dagcheck.syntax.nodes import Node, text_of
from dagcheck.syntax.positions import Position
from dagcheck.syntax.symbols import Importing, Scope, Spot, annotation_of, imported

_IGNORE_ANNOTATIONS = ("builtins.staticmethod", "builtins.classmethod", "builtins.property")


def plan(module: Module, finding: Finding) -> Fix | None:
    entered = entered_functions(finding)
    moves = {
        _move(module, statement, name, dotted, entered): statement.scope
        for statement in module.imports
        if statement.node.span == finding.place
        for name, dotted in imported(statement.node)
        if f"{dotted}.".startswith(f"{finding.subject}.")
    }
    if not moves or None in moves:
        return None
    edits = tuple(filter(None, moves))
    help = "import it inside the functions that use it"
    help += ", and under `if TYPE_CHECKING:` for the annotations" * any(edit.is_for_types for edit in edits)
    return Fix("safe", edits, tuple(edit.name for edit in edits if moves[edit].is_module), help)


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
    module: Module, statement: Spot[Importing], name: str, dotted: str, entered: set[Position]
) -> MoveImport | None:
    home = statement.scope
    uses = module.uses(name, home)
    # An import that nothing uses may be there for what importing does.
    if not uses or not module.can_leave(statement) or is_export(module, statement, name):
        return None
    functions, is_for_types = [], False
    for use in uses:
        if function := task_time_function(use, home, entered):
            functions.append(function)
        elif _is_only_for_type_checkers(module, use) and _can_guard(module, statement):
            is_for_types = True
        else:
            return None
    if _may_lend_submodule(module, statement, dotted, functions):
        return None
    positions = tuple(function.owner.start for function in outermost(functions))
    return MoveImport(statement.start, name, positions, is_for_types)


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


def _is_only_for_type_checkers(module: Module, use: Spot[Node]) -> bool:
    """Whether a use is in the signature of a function whose annotations nothing evaluates."""
    annotation = annotation_of(use)
    function = annotation.parent.of(nodes.Function) if annotation else None
    if not annotation or not function or "get_type_hints" in "".join(module.lines):
        return False
    if not use.of(nodes.Constant) and not module.outline.has_future_annotations:
        return False
    if not set(module.decorators(function)) <= set(_IGNORE_ANNOTATIONS):
        return False
    # TaskFlow reads the return annotation of a function that is handed to it, here or in another file,
    # and a mapping there makes one XCom of each key.
    is_handed_on = any(read.field != "callee" and not read.keyword for read in module.reads.get(function.node.name, ()))
    words = " ".join(getattr(part, "name", None) or text_of(part) or "" for part in nodes.walk(annotation.node)).lower()
    is_mapping = annotation.field == "returns" and ("dict" in words or "mapping" in words)
    return not (is_handed_on or is_mapping)


def _can_guard(module: Module, statement: Spot[Importing]) -> bool:
    """Whether the import can go under `if TYPE_CHECKING:`."""
    flags = module.top.bindings.get("TYPE_CHECKING", [])
    is_flag_sound = all(
        flag.of(nodes.ImportFrom) and flag.parent is module.top.owner and flag.start < statement.start for flag in flags
    )
    return statement.parent is module.top.owner and is_flag_sound
