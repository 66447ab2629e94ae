"""Evaluating a module once for all the DAG files that import it.

A module is shared if it would do the same for any importer. The heap undoes each DAG file's changes to it.

Modules also change each other's objects, as when the first to need a singleton makes it. Those that make or see such a
change are shared only among the files in which the same module made the last change before, and so left the same state.
Once a DAG file has itself changed a module's objects, whatever needs that module is evaluated for the file alone.
"""

from __future__ import annotations

from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.modules import Effects, Loaded, Record, Setup, resting_on
from dagcheck.records import NamedTuple

MAX_SEQUELS = 8  # of one module after one change, which differ in what was imported before that


class Before(NamedTuple):
    """What a module meets as it starts."""

    setup: Setup
    is_idle: bool
    changer: object
    touched: frozenset[object]
    records: int  # how many there are

    @staticmethod
    def of(m: Machine) -> Before:
        return Before(m.setup, m.host.is_idle(), m.heap.changer, m.heap.touched, len(m.modules.records))


def reuse(m: Machine, key: str) -> Record | None:
    """Load the module as an earlier file did, if it would do the same now."""
    if not m.host.is_idle():
        return None
    shared, setup, touched = m.modules.shared, m.setup, m.heap.touched
    plain = shared.modules.get((key, setup))
    candidates = [plain] if plain and (not touched or touched.isdisjoint(plain.records.values())) else []
    for loaded in (*candidates, *shared.sequels.get((key, setup, m.heap.changer), ())):
        if _take(m, loaded):
            return loaded.records[key]
    return None


def _take(m: Machine, shared: Loaded) -> bool:
    modules = m.modules
    loaded, needed = modules.loaded, shared.records
    common = loaded.keys() & needed.keys()
    if not shared.presumes <= common or any(loaded[name] is not needed[name] for name in common):
        return False
    new = [record for name, record in needed.items() if name not in loaded]
    if m.host.is_task_time and not all(record.is_of_task_time for record in new):
        return False
    modules.records += new
    loaded.update(needed)
    modules.roots, modules.has_changed, _ = shared.leaves
    if shared.effects:
        for target, data in shared.effects.data.items():
            m.heap.replace(target, data.copy())
        _, m.heap.touched, m.heap.changer = shared.effects
    return True


def offer(m: Machine, key: str, record: Record, before: Before) -> None:
    """Keep a module that has just run for the next importer, if it can serve one."""
    record.is_shareable &= before.is_idle
    if (needed := _needed(key, record)) is None:
        return
    heap, shared = m.heap, m.modules.shared
    if heap.changer is before.changer and heap.touched.isdisjoint(needed.values()):
        shared.modules[key, before.setup] = Loaded(needed, m.setup)
    elif m.host.is_task_time or not all(map(_is_lasting, (before.changer, *heap.touched))):
        record.is_shareable = False
    else:
        own, saw_less = set(m.modules.records[before.records :]), resting_on(before.touched.__contains__)
        presumed = frozenset(name for name, each in needed.items() if each not in own and saw_less(each))
        effects = Effects({target: target.data.copy() for target in record.changed}, heap.touched, heap.changer)
        variants = shared.sequels.setdefault((key, before.setup, before.changer), [])
        variants[MAX_SEQUELS - 1 :] = [Loaded(needed, m.setup, presumed, effects)]


def _needed(key: str, record: Record) -> dict[str, Record] | None:
    """It and all that it imports, in the order that they start. None if one still runs or depends on its importer."""
    needed, pending = {}, [(key, record)]
    while pending:
        name, each = pending.pop()
        if name in needed:
            continue
        if not (each.is_done and each.is_shareable):
            record.is_shareable &= not each.is_done
            return None
        needed[name] = each
        pending += reversed(each.imports.items())
    return needed


def _is_lasting(owner: object) -> bool:
    return owner is None or (isinstance(owner, Record) and owner.is_shareable)
