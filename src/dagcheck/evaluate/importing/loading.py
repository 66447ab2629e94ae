"""Running the project's modules."""

from __future__ import annotations

import posixpath

from dagcheck.evaluate.exceptions import Raised
from dagcheck.evaluate.importing import missing, sharing
from dagcheck.evaluate.importing.finding import find, finder
from dagcheck.evaluate.machine import MAX_STEPS, Exhausted, Machine
from dagcheck.evaluate.modules import Record
from dagcheck.evaluate.values import MISSING, REST, TEXT, UNKNOWN, Module, Outside, Value
from dagcheck.project.finder import NOWHERE, Location
from dagcheck.snapshot.events import Import, Unreadable
from dagcheck.snapshot.sites import Gap, Span, Trail

MAX_STOPS = 5  # statements of one module that may hit a bound before the rest is given up


def add_root(m: Machine, path: str, first: bool) -> None:
    modules = m.modules
    if path not in modules.roots:
        modules.roots = (path, *modules.roots) if first else (*modules.roots, path)


def loaded_module(m: Machine, name: Value) -> Value:
    m.depend_on_imports()
    if name == m.caller.module.name:
        return m.caller.module
    return next((record.module for record in m.modules.loaded.values() if record.module.name == name), UNKNOWN)


def import_absolute(m: Machine, name: str, span: Span, members: tuple[str, ...] = ()) -> list[Value] | None:
    """Each package down to the module, imported. None if it is not the project's, and UNKNOWN if the import fails."""
    route = find(m, name, members)
    if route is None:
        return [UNKNOWN] if missing.judge_absolute(m, name, members, span) else None
    parts = name.split(".")
    return [load(m, ".".join(parts[: depth + 1]), place, span) for depth, place in enumerate(route)]


def import_relative(m: Machine, importer: Module, level: int, name: str, span: Span) -> Value:
    # Python makes a package of an `__init__.py`, under whatever name Airflow loads it.
    if importer.is_main and (level > 1 or posixpath.basename(importer.path) != "__init__.py"):
        help = "import it by its full name, counted from the DAG folder"
        message = "a DAG file is in no package, so it cannot use a relative import"
        missing.fail_import(m, "ImportError", span, message, help, "." * level + name)
    folder = posixpath.dirname(importer.path)
    parts = importer.name.split(".")[: None if importer.folder is not None else -1]
    for _ in range(level - 1):
        folder, parts = posixpath.dirname(folder), parts[:-1]
    # Where there is no package, the folder's path serves as the name.
    module = load(m, ".".join(parts) or f"{folder}/", finder(m).package(folder), span)
    for part in name.split(".") if name else ():
        if (place := finder(m).child(module.folder, part)) == NOWHERE:
            if not importer.is_main:
                missing.judge_relative(m, module, part, "." * level + name, span)
            return UNKNOWN
        module = load(m, f"{module.name}.{part}", place, span)
    return module


def submodule(m: Machine, owner: Module, name: str, span: Span) -> Value:
    """An attribute that the module does not bind itself."""
    if (place := finder(m).child(owner.folder, name)) != NOWHERE:
        return load(m, f"{owner.name}.{name}", place, span)
    names = owner.scope.data
    if not owner.path.endswith(".py"):  # a bare folder's content may be spread over several roots
        route = find(m, f"{owner.name}.{name}")
        return load(m, f"{owner.name}.{name}", route[-1], span) if route else MISSING
    if "*" in names:
        return Outside(f"{names['*']}.{name}").unchecked()
    return UNKNOWN if REST in names or name in owner.outline.global_names else MISSING


def load(m: Machine, name: str, place: Location, span: Span) -> Module:
    path, folder = place
    if path:
        m.note(Import(name.replace("/.", ".").replace("/", ".").strip("."), path, m.moment(span)))
    key = f"{name} {path or folder}"  # one name may lead to a package in each of several roots
    record = m.modules.loaded.get(key) or _load_anew(m, key, name, place)
    m.record.imports[key] = record
    m.risks += record.may_raise
    return record.module


def _load_anew(m: Machine, key: str, name: str, place: Location) -> Record:
    changer, (path, folder) = m.heap.changer, place
    try:
        return sharing.reuse(m, key) or _evaluate(m, key, Module(m.heap.now, name, path or folder or "", folder))
    except Raised:
        m.depend_on_importer()
        raise
    finally:
        if m.guard and m.heap.changer is not changer:  # it is up to the importer whether those changes last
            m.heap.changer = m.record


def _evaluate(m: Machine, key: str, module: Module) -> Record:
    record, before = Record(), sharing.Before.of(m)
    m.modules.loaded[key], record.is_of_task_time = record, m.host.is_task_time
    try:
        _run(m, record, module)
    except Raised:
        del m.modules.loaded[key]
        raise
    sharing.offer(m, key, record, before)
    return record


def run_main(m: Machine, module: Module) -> bool:
    """Evaluate a DAG file, and say whether it may get to its end."""
    record = Record()
    module.is_main, record.is_shareable = True, False
    try:
        _run(m, record, module)
    except Raised as error:
        # When every arm raises, which of them does is not known, but one does.
        record.events[error.failure] = None
        return False
    return True


def _run(m: Machine, record: Record, module: Module) -> None:
    record.module, root = module, m.modules.world.root
    m.modules.records.append(record)
    m.heap.begin(owner=record)
    module.scope.born = m.heap.now
    module.scope.data.update(__name__=module.name, __file__=posixpath.join(root, module.path), __package__=TEXT)
    if module.folder is not None:
        module.scope.data.update(__package__=module.name, __path__=(posixpath.join(root, module.folder),))
    steps = m.modules.world.max_steps if module.is_main else MAX_STEPS
    with m.apart(record, Trail.of_module(module.path), steps):
        m.caller, m.run_function, m.is_in_task = module.scope, None, False
        try:
            if module.path.endswith(".py"):
                _run_top_level(m, module)
        finally:
            record.changed = m.heap.commit()
            record.is_done, record.may_raise = True, m.risks > 0


def _run_top_level(m: Machine, module: Module) -> None:
    m.record.reads.add(f"data:{module.path}")
    form = m.modules.world.form(module.path)
    module.outline, module.body = form.outline, form.body
    module.scope.data["__doc__"] = form.outline.docstring
    if problem := form.problem:
        span = Span(module.path, problem.line, problem.column, problem.line, problem.column + 1)
        m.note(Unreadable(problem.message, m.moment(span), problem.is_limit))
        module.scope.data[REST] = UNKNOWN
    stops, second_wind = 0, m.steps // 20
    for statement in form.body:
        try:
            m.run((statement,), module.scope)
        except Raised:
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, Exhausted) else unexpected(error)
            m.note(Gap(reason, m.moment(statement.span)))
            m.heap.own(module.scope)[REST] = UNKNOWN
            m.host.lose_track(m, reason)
            m.is_adrift = True
            m.steps, stops = max(m.steps, second_wind), stops + 1
            if stops == MAX_STOPS:
                return


def unexpected(error: Exception) -> str:
    if isinstance(error, (RecursionError, MemoryError)):
        return "it nests too deeply" if isinstance(error, RecursionError) else "it needs too much memory"
    return f"dagcheck met an internal error ({type(error).__name__})"
