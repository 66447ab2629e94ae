"""What the measured times mean for a DAG processor that parses all day."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

from dagcheck.profile.timing import Timing
from dagcheck.project.types import Cluster
from dagcheck.records import NamedTuple

SECONDS_A_DAY = 86_400


class Capacity(NamedTuple):
    """The load of one DAG folder, which is one deployment."""

    folder: str
    work_seconds: float  # of one pass over its files
    pass_seconds: float  # with that work shared among the parsing processes
    processes_needed: int
    fits: bool | None  # None if the files that were measured fit, but there are others
    over_timeout: Sequence[str]  # the files that `dagbag_import_timeout` would end
    is_partial: bool  # some files or calls were not measured, so the real load is higher
    unmeasured_files: int


def interval(cluster: Cluster) -> float:
    return max(cluster.parse_interval, 1)


def parses_a_day(cluster: Cluster) -> float:
    return SECONDS_A_DAY / interval(cluster)


def capacity(folder: str, timings: Sequence[Timing], file_count: int, cluster: Cluster) -> Capacity:
    """A file that ran out of time holds a process for that long. What any other unfinished file takes is unknown."""
    measured = [timing for timing in timings if timing.is_ok or timing.parse["outcome"] == "timeout"]
    unmeasured_files = file_count - sum(timing.is_ok for timing in timings)
    work = sum(timing.seconds for timing in measured)
    # One file is never split between processes.
    pass_seconds = max([work / max(cluster.parsing_processes, 1), *(timing.seconds for timing in measured)])
    return Capacity(
        folder,
        work,
        pass_seconds,
        processes_needed=max(ceil(work / interval(cluster)), 1),
        fits=False if pass_seconds > interval(cluster) else None if unmeasured_files else True,
        over_timeout=[
            timing.path
            for timing in measured
            if 0 < cluster.import_timeout <= timing.seconds - timing.parse["serialize_seconds"]
        ],
        is_partial=unmeasured_files > 0 or any(timing.parse["interceptions"] for timing in timings),
        unmeasured_files=unmeasured_files,
    )
