"""Where to mark a finding in tools that show one file at a time."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.findings import Finding, Link, Place, Route
from dagcheck.records import NamedTuple
from dagcheck.report.context import Context
from dagcheck.report.wording import lead_message


class Mark(NamedTuple):
    place: Place
    message: str
    chain: tuple[Link, ...]  # a route to the finding that passes this mark


def marks(finding: Finding, context: Context) -> Iterator[Mark]:
    """The finding's own place, then each import or call by which a named file leads to it."""
    yield Mark(finding.place, finding.message, finding.chain)
    if not context.named:
        return
    seen = set()
    for route in finding.routes:
        for link in _exits(route):
            path = link.place.path
            if path in context.named and path != finding.place.path and link.place not in seen:
                seen.add(link.place)
                yield Mark(link.place, lead_message(finding, link, context), route.links)


def _exits(route: Route) -> list[Link]:
    """The last link in each file, which is where the route leaves it."""
    return list({link.place.path: link for link in route.links}.values())
