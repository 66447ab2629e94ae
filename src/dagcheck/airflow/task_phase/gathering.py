"""From the summaries that a DAG file's tasks reach to that file's events and references, each with its chain."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence

from dagcheck.airflow.task_phase.summaries import BASE, Callee, Summary
from dagcheck.evaluate.exceptions import ancestry
from dagcheck.evaluate.modules import Record
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import KeyRead, Reference, Returned
from dagcheck.snapshot.events import Event, Failure, Use
from dagcheck.snapshot.sites import Site, Trail, is_certain


class _Visit(NamedTuple):
    summary: Summary
    trail: Trail  # inside it
    caught: frozenset[str]  # on the way there
    is_certain: bool  # that the task gets there
    has_dropped: bool

    def placed(self, site: Site) -> Site:
        return site._replace(trail=_onto(site.trail, self.trail))

    def catches(self, failure: Failure) -> bool:
        return bool(failure.exception) and not self.caught.isdisjoint(ancestry(failure.exception))

    def shows(self, failure: Failure) -> bool:
        """One argument may be wrong for a line that another, which we did not pass on, keeps it from."""
        is_in_doubt = failure.rests_on_values and self.summary.knows_arguments and self.has_dropped
        return not self.catches(failure) and (not is_in_doubt or (self.is_certain and is_certain(failure.site.guard)))


def _onto(trail: Trail, bottom: Trail) -> Trail:
    if trail.caller is BASE or trail.caller is None:
        return bottom
    return trail._replace(caller=_onto(trail.caller, bottom))


def _visits(roots: Iterable[Callee], only_notes: bool = False) -> Iterator[_Visit]:
    """Breadth first, so that each summary is met by a shortest chain."""
    pending = [
        _Visit(summary, Trail(site.trail, site.span, summary.title, "runs"), caught, True, has_dropped)
        for summary, site, caught, has_dropped in roots
        if only_notes or not summary.is_quiet
    ]
    seen = set()  # by key, as a shared summary may call a twin of one that was made for this file
    for visit in pending:
        if (key := (visit.summary.key, visit.caught)) in seen:
            continue
        seen.add(key)
        yield visit
        for summary, site, caught, has_dropped in visit.summary.callees:
            caught = visit.caught | caught if caught else visit.caught
            if (summary.reaches_notes if only_notes else not summary.is_quiet) and (summary.key, caught) not in seen:
                trail = Trail(_onto(site.trail, visit.trail), site.span, summary.title)
                is_sure = visit.is_certain and is_certain(site.guard)
                pending.append(_Visit(summary, trail, caught, is_sure, visit.has_dropped or has_dropped))


def events_of(roots: Iterable[Callee], loaded: Container[str], questions: set[str]) -> list[Event]:
    """`loaded` are the modules that the import has run already. The questions that the events rest on are added."""
    events: list[Event] = []
    modules: dict[str, Record] = {}
    for visit in _visits(roots):
        questions |= visit.summary.reads
        modules.update(visit.summary.imports)
        for event in visit.summary.events:
            assert not isinstance(event, Use)  # the one kind without a site
            if not isinstance(event, Failure) or visit.shows(event):
                events.append(event._replace(site=visit.placed(event.site)))
    pending = [record for key, record in modules.items() if key not in loaded]
    for record in pending:
        questions |= record.reads
        events += record.events
        pending += (other for key, other in record.imports.items() if key not in modules and key not in loaded)
        modules.update(record.imports)
    return events


class Gathered(NamedTuple):
    """What all the code of one task does."""

    references: Sequence[Reference] = ()
    misses: Sequence[Failure] = ()
    key_reads: tuple[KeyRead, ...] = ()
    returns: tuple[Returned, ...] = ()
    writes_keys: bool = False
    pushes: bool = False


def notes_of(root: Callee) -> Gathered:
    """Code that is shared by tasks may tell them apart by something that we did not pass on, or by asking which task it
    is in. Then only what it is sure to do counts.
    """
    visits = list(_visits([root], only_notes=True))
    habits = {habit for visit in visits for habit in visit.summary.notes.habits}
    inspects = "inspects itself" in habits

    def counts(visit: _Visit, site: Site) -> bool:
        return not (inspects or visit.has_dropped) or (visit.is_certain and is_certain(site.guard))

    references = [
        reference._replace(site=visit.placed(reference.site if visit.is_certain else reference.site.perhaps))
        for visit in visits
        for reference in visit.summary.notes.references
        if counts(visit, reference.site)
    ]
    misses = [
        miss._replace(site=visit.placed(miss.site))
        for visit in visits
        for miss in visit.summary.notes.misses
        if counts(visit, miss.site) and not visit.catches(miss)
    ]
    key_reads = tuple(
        read._replace(site=visit.placed(read.site if visit.is_certain else read.site.perhaps))
        for visit in visits
        for read in visit.summary.notes.key_reads
        if counts(visit, read.site) and visit.caught.isdisjoint(ancestry("KeyError"))
    )
    first = visits[0]
    returns = tuple(Returned(value, first.placed(site)) for value, site in root.summary.returns if counts(first, site))
    writes_keys, pushes = "writes keys" in habits, "pushes" in habits
    may_do_without = writes_keys or "tests keys" in habits
    return Gathered(references, misses, () if may_do_without else key_reads, returns, writes_keys, pushes)
