from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING

from dagcheck.findings import Link
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple
from dagcheck.rules._base import Claim, Draft, Rule

if TYPE_CHECKING:
    from dagcheck.snapshot.files import Snapshot


class Runs(NamedTuple):
    """When a DAG runs. The claim's subject is its id."""

    cron: str | None  # None if it may have a run of any date
    zone: str = ""  # empty for the cluster's own


class Wait(NamedTuple):
    """A sensor. The claim's subject is the id of the DAG that it waits for."""

    own: Runs
    delta: timedelta


def check(snapshot: Snapshot, project: Project) -> Iterator[Draft]:
    from dagcheck.rules._crons import cron_of
    from dagcheck.rules._links import links
    from dagcheck.rules._schedules import schedule_of

    for dag in snapshot.dags:
        cron = cron_of(dag, schedule_of(dag, project))
        own = Runs(*cron) if cron else Runs(None)
        if dag.dag_id and dag.is_found is not False:
            yield Draft(dag.site, "", "", dag.dag_id, data=own)
        for link in links(dag, project):
            if link.sets_date:
                yield from (Draft(site, "", "", name, data=Runs(None)) for name, site in link.dags)
            elif link.dag_id and link.delta is not None and own.cron:
                yield Draft(link.task.site, "", "", link.dag_id, data=Wait(own, link.delta))


def reconcile(claims: Sequence[Claim]) -> Iterator[Claim]:
    targets: dict[str, list[Claim]] = {}
    for claim in claims:
        if isinstance(claim.data, Runs):
            targets.setdefault(claim.subject, []).append(claim)
    for claim in claims:
        others = targets.get(claim.subject) if isinstance(claim.data, Wait) else None
        if others and not any(_may_meet(claim.data, other.data) for other in others):
            yield _worded(claim, others[0])


def _may_meet(wait: Wait, other: Runs) -> bool:
    from dagcheck.rules._ticks import meet, ticks

    later, earlier = ticks(wait.own.cron or ""), ticks(other.cron or "")
    gaps = _gaps(wait.own.zone, other.zone)
    return not (later and earlier and gaps) or any(meet(later, earlier, wait.delta + gap) for gap in gaps)


def _gaps(one: str, other: str) -> set[timedelta]:
    """How far the clocks of one zone can be ahead of the other's. The cluster's zone may be UTC, or the one named."""
    if one == other or {one, other} == {"", "UTC"}:
        return {timedelta()}
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        ahead, behind = ZoneInfo(one or "UTC"), ZoneInfo(other or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return set()
    days = (datetime(2026, 1, 1, tzinfo=timezone.utc) + timedelta(days) for days in range(0, 365, 3))
    gaps = {day.astimezone(ahead).replace(tzinfo=None) - day.astimezone(behind).replace(tzinfo=None) for day in days}
    return gaps if one and other else gaps | {timedelta()}


def _worded(claim: Claim, target: Claim) -> Claim:
    from dagcheck.rules._ticks import meet, ticks

    (own, delta), other = claim.data, target.data
    when = f"dated {_duration(delta)} its own" if delta else "with the same date as its own"
    message = (
        f"this sensor waits for a run of `{claim.subject}` {when}, and there never is one: "
        f"this DAG runs at {_schedule(own, other)} and that one at {_schedule(other, own)}"
    )
    help = "set `execution_delta` to the time from that DAG's logical date to this one's"
    later, earlier = ticks(own.cron), ticks(other.cron)
    if later and earlier and _gaps(own.zone, other.zone) == {timedelta()}:
        gap = later.since(earlier)
        if gap is not None and meet(later, earlier, timedelta(minutes=gap)):
            help += f", such as `timedelta({_keywords(gap)})`"
    return claim._replace(message=message, help=help, related=(Link(target.span, "is the other DAG"),), data=None)


def _schedule(runs: Runs, other: Runs) -> str:
    return f"`{runs.cron}`" + (f" in {runs.zone}" if runs.zone and runs.zone != other.zone else "")


def _duration(delta: timedelta) -> str:
    return f"{str(abs(delta)).removesuffix(', 0:00:00')} {'before' if delta > timedelta() else 'after'}"


def _keywords(minutes: int) -> str:
    parts = zip(("hours", "minutes"), divmod(minutes, 60), strict=True)
    return ", ".join(f"{unit}={count}" for unit, count in parts if count) or "0"


RULE = Rule(
    "DAG407",
    "sensor-never-met",
    "warning",
    "A sensor waits for a run of another DAG that its schedule never makes",
    check,
    reconcile=reconcile,
    is_per_subject=True,
)
