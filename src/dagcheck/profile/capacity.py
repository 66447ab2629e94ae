"""What the measured times mean for a DAG processor that parses all day."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from dagcheck.profile.timing import Timing
from dagcheck.project.types import Cluster

SECONDS_A_DAY = 86_400


class Capacity(NamedTuple):
    """The load of one DAG folder, which is one deployment."""

    folder: str
    work_seconds: float  # of one pass over its files
    pass_seconds: float  # with that work shared among the parsing processes
    processes_needed: int
    fits: bool
    over_timeout: Sequence[str]  # the files that `dagbag_import_timeout` would end
    is_partial: bool  # some files or calls were not measured, so the real load is higher


def interval(cluster: Cluster) -> float:
    return max(cluster.parse_interval, 1)


def parses_a_day(cluster: Cluster) -> float:
    return SECONDS_A_DAY / interval(cluster)


def capacity(folder: str, timings: Sequence[Timing], file_count: int, cluster: Cluster) -> Capacity:
    work = sum(timing.seconds for timing in timings)
    # One file is never split between processes.
    pass_seconds = max(work / max(cluster.parsing_processes, 1), *(timing.seconds for timing in timings))
    return Capacity(
        folder,
        work,
        pass_seconds,
        processes_needed=max(ceil(work / interval(cluster)), 1),
        fits=pass_seconds <= interval(cluster),
        over_timeout=[
            timing.path
            for timing in timings
            if 0 < cluster.import_timeout <= timing.seconds - timing.parse["serialize_seconds"]
        ],
        is_partial=len(timings) < file_count or any(not t.is_ok or t.parse["interceptions"] for t in timings),
    )
