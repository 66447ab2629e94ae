"""All that is known about one DAG file."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from dagcheck.findings import Place
from dagcheck.records import NamedTuple
from dagcheck.snapshot.dags import Dag, Task
from dagcheck.snapshot.events import Events, Failure, Import, Unreadable
from dagcheck.snapshot.sites import Gap, Site, Span, Trail
from dagcheck.snapshot.templates import Template
from dagcheck.snapshot.values import Key


class Snapshot(NamedTuple):
    path: str
    is_parsed: bool  # False if safe mode skips the file
    dags: tuple[Dag, ...]
    tasks: tuple[Task, ...]  # in a DAG or not
    at_import: Events  # in the file and in all that it imports
    in_tasks: Events  # what its tasks and callbacks would do; of costs, only those that Airflow refuses
    is_cut_short: bool  # the import is sure to end before the file does
    hiding_places: frozenset[str]  # unknown calls whose results it keeps; "" for other code that may make DAGs
    entered: frozenset[Span]  # the functions that run at parse time, by the spans of their names
    templates: Mapping[int, tuple[Template, ...]] = MappingProxyType({})  # by the numbers of the tasks that have any
    braced: Mapping[int, frozenset[Key]] = MappingProxyType({})  # likewise, the arguments with a `{` in their text
    may_render_by_hand: bool = True  # its code might render the Jinja in a param; not worked out if there is none

    def dag_of(self, task: Task) -> Dag | None:
        return None if task.dag is None else self.dags[task.dag]

    @property
    def may_hide_dags(self) -> bool:
        return bool(self.hiding_places)

    @property
    def was_read(self) -> bool:
        events = self.at_import
        is_lost = any(link.path is None for link in events.of(Import))
        return not (is_lost or len(events.of(Unreadable)) or len(events.of(Gap)))

    @property
    def has_slipped(self) -> bool:
        """Whether evaluation went on past a failure, so that what it lacks may merely follow from that."""
        return self.is_cut_short or any(failure.cause in ("import", "crash") for failure in self.at_import.of(Failure))

    @property
    def found_dags(self) -> list[Dag]:
        return [dag for dag in self.dags if dag.is_found]

    @property
    def start(self) -> Site:
        return Site(Place(self.path, 1, 1, 1, 1), Trail.of_module(self.path))
