"""The findings that a team has accepted for now, and how they are recognised after the code has moved.

An entry stands for one site: a fault at a place, or a call on the way to one. Calls are recorded where the rule cannot
tell one fault at a place from another, and for errors, since each new caller is another DAG that breaks.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from dagcheck.analysis.baseline_file import Entry, read_entries, save_entries
from dagcheck.analysis.digests import Digests
from dagcheck.analysis.merging import in_order, narrowed
from dagcheck.findings import Claim, Finding, Link, Place, Report
from dagcheck.project.paths import is_within
from dagcheck.records import NamedTuple
from dagcheck.rules import RULES, Rule

# Format 1 did not record which credential, syntax error or crash it accepted, so the words around it must do.
_TOLD_BY_HINT = ("hardcoded-credential", "unreadable-file", "import-crash")
# Release 0.1.0 had no import-crash. It reported some crashes under these rules, with no subject.
_ONCE_HELD_CRASHES = ("invalid-argument", "incomplete-analysis")


class Site(NamedTuple):
    """Something in today's code that an entry may stand for."""

    place: Place
    entry: Entry  # without its hint


def apply(report: Report, path: Path) -> tuple[Report, int]:
    """The report without its baselined findings, and their number. A finding that is partly new keeps that part."""
    new_claims = _Sites(report).new_claims(_with_moved(read_entries(path)))
    dag_files = frozenset(report.dag_files)
    findings = [narrowed(each, claims, dag_files) for each in report.findings if (claims := new_claims(each))]
    return report._replace(findings=in_order(findings)), len(report.findings) - len(findings)


def write(report: Report, path: Path, only: Sequence[str] | None, rules: Collection[str] | None = None) -> int:
    """Record the findings and return their number.

    With `only`, record just those at or by way of these files or folders, and drop no other file's entry.
    With `rules`, the names of the rules that ran, drop no other rule's entry.
    """

    def is_named(file: str) -> bool:
        return only is None or any(name == "." or is_within(file, name) for name in only)

    def named_claims(finding: Finding) -> list[Claim]:
        if any(is_named(link.place.path) for link in finding.related) or is_named(finding.place.path):
            return list(finding.claims)
        routes = (
            each
            for each in finding.routes
            if is_named(each.dag_file) or any(is_named(link.place.path) for link in each.links)
        )
        ends = {route.calls for route in routes}
        return [claim for claim in finding.claims if claim.calls in ends]

    # Read even when all of it is to be replaced: what is not a baseline must not be overwritten.
    old = read_entries(path) if path.exists() else []
    kept = [entry for entry in old if not is_named(entry.path) or (rules is not None and entry.rule not in rules)]
    findings = report.by_way_of(report.findings, set(filter(is_named, report.read_files)) if only else ())
    recorded = [(finding, claims) for finding in findings if (claims := named_claims(finding))]
    sites = _Sites(report)
    wanted = {site for finding, claims in recorded for claim in claims for site in sites.to_record(finding, claim)}
    save_entries(path, kept + [sites.with_hint(site) for site in wanted - sites.known(kept)])
    return len(recorded)


def identities(report: Report) -> list[str]:
    """For each finding, a text that no other has and that stays the same when its code moves or is reformatted."""
    sites = _Sites(report)
    seen: Counter[tuple[str, ...]] = Counter()
    texts = [""] * len(report.findings)
    for index, finding in sorted(enumerate(report.findings), key=lambda pair: pair[1].place):
        entry = sites.whole(finding.rule, finding.place, finding.subject).entry
        key = entry.path, entry.rule, entry.scope, entry.subject, entry.source
        seen[key] += 1
        texts[index] = json.dumps([*key, seen[key]])
    return texts


class _Sites:
    """Those of one report."""

    def __init__(self, report: Report) -> None:
        self._findings = report.findings
        self._digests = Digests(report)

    def whole(self, rule: str, place: Place, subject: str) -> Site:
        """Whatever a rule finds at a place."""
        # Another key or URL makes a costly call another cost, while a DAG or an import stays itself when it is edited.
        source = self._digests.source(place) if rule.startswith("parse-time-") else ""
        return Site(place, Entry(place.path, rule, place.scope, subject, source))

    def fault(self, rule: Rule, claim: Claim) -> Site | None:
        """One of the faults at a place, if it can be told from others."""
        if claim.identity is None and rule.is_cost:
            return None
        digest = self._digests.fault(claim.identity or "", claim.span if _breaks_a_dag(rule) else None)
        return Site(claim.span, self.whole(rule.name, claim.span, claim.subject).entry._replace(fault=digest))

    def calls(self, rule: Rule, claim: Claim) -> list[Site]:
        return [
            Site(place, Entry(place.path, rule.name, place.scope, source=self._digests.source(place), call=note))
            for place, note, _ in _from_its_task(claim.calls)
        ]

    def to_record(self, finding: Finding, claim: Claim) -> Iterator[Site]:
        rule = RULES[finding.rule]
        yield self.fault(rule, claim) or self.whole(rule.name, finding.place, finding.subject)
        yield from self.calls(rule, claim) if claim.identity is None or _breaks_a_dag(rule) else ()

    def with_hint(self, site: Site) -> Entry:
        return site.entry._replace(hint=self._digests.hint(site.place))

    def new_claims(self, entries: Sequence[Entry]) -> Callable[[Finding], list[Claim]]:
        known = self.known(entries)
        accepted_calls: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for entry in entries:
            accepted_calls[entry.rule, entry.call].add(entry.source)

        def of(finding: Finding) -> list[Claim]:
            rule = RULES[finding.rule]
            is_whole = not known.isdisjoint(self._wholes(finding))

            def is_reached_as_before(claim: Claim) -> bool:
                return known.issuperset(self.calls(rule, claim))

            def is_accepted(claim: Claim) -> bool:
                fault = self.fault(rule, claim)
                if _breaks_a_dag(rule) or (claim.identity is None and not rule.is_cost):
                    return (is_whole or fault in known) and is_reached_as_before(claim)
                if fault:
                    return fault in known or fault in implied
                return is_whole and looks_up_the_same(claim)

            def looks_up_the_same(claim: Claim) -> bool:
                """Where the key is unknown: it comes by calls that are written alike, or from one without arguments."""
                for place, call in reversed(self.calls(rule, claim)):
                    sources = accepted_calls[call.rule, call.call]
                    if sources and self._digests.has_no_arguments(place):
                        return True
                    if call.source not in sources:
                        return False
                return True

            # An entry for a whole place names no faults: it accepts those that its recorded calls lead to.
            implied = {self.fault(rule, each) for each in finding.claims if is_whole and is_reached_as_before(each)}
            return [claim for claim in finding.claims if not is_accepted(claim)]

        return of

    def known(self, entries: Iterable[Entry]) -> set[Site]:
        """The sites that have an entry. An entry serves one site at most."""
        hints = defaultdict(list)
        for entry in entries:
            hints[entry._replace(call="", hint="")].append(entry.hint)
        alike = defaultdict(list)
        for site in {site for finding in self._findings for site in self._all(finding)}:
            alike[site.entry._replace(call="")].append(site)

        known = set()
        for entry, sites in alike.items():
            stored = hints[entry]
            is_strict = entry.rule in _TOLD_BY_HINT and not (entry.fault or entry.source)
            if stored and (len(stored) < len(sites) or is_strict):
                matched, others = self._by_hint(sorted(sites), Counter(stored))
                sites = matched if is_strict else matched + others
            known.update(sites[: len(stored)])
        return known

    def _all(self, finding: Finding) -> Iterator[Site]:
        rule = RULES[finding.rule]
        yield from self._wholes(finding)
        for claim in {(each.span, each.subject, each.identity, each.calls): each for each in finding.claims}.values():
            yield from filter(None, [self.fault(rule, claim), *self.calls(rule, claim)])

    def _wholes(self, finding: Finding) -> list[Site]:
        """Any of its subjects may be the one that was shown when the entry was written."""
        subjects = {(claim.span, claim.subject) for claim in finding.claims}
        if finding.rule == "import-crash":
            subjects.add((finding.place, ""))
        return [self.whole(finding.rule, *each) for each in subjects]

    def _by_hint(self, sites: list[Site], hints: Counter[str]) -> tuple[list[Site], list[Site]]:
        matched: list[Site] = []
        others: list[Site] = []
        for site in sites:
            hint = self._digests.hint(site.place)
            (matched if hints[hint] > 0 else others).append(site)
            hints[hint] -= 1
        return matched, others


def _with_moved(entries: list[Entry]) -> list[Entry]:
    """The entries, and those that may stand for a crash once more under today's rule for it."""
    moved = (each for each in entries if each.rule in _ONCE_HELD_CRASHES and not (each.subject or each.fault))
    return [*entries, *(each._replace(rule="import-crash") for each in moved)]


def _from_its_task(calls: Sequence[Link]) -> Sequence[Link]:
    """A chain to task code starts at whichever task has that code first, which does not make the finding another."""
    start = next((index for index, link in enumerate(calls) if link.note.startswith("runs ")), 0)
    return calls[start:]


def _breaks_a_dag(rule: Rule) -> bool:
    """Entries depend on the answer, so it is the rule's own level that counts and not the project's."""
    return rule.level == "error" and not rule.is_cost
