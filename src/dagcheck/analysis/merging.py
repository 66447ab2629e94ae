"""From each file's claims to the project's report: one finding for each place, however many files reach it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from dagcheck.analysis.lines import masked_lines
from dagcheck.analysis.results import Result
from dagcheck.findings import LEVELS, Finding, FoundDag, Link, Place, Report, Route
from dagcheck.project.files import Files
from dagcheck.project.types import Project
from dagcheck.rules import Claim, Rule, active_rules, find_rule, unreadable_file, unused_suppression


def merge(project: Project, files: Files, folders: Sequence[Mapping[str, Result]]) -> Report:
    results = {path: result for folder in folders for path, result in folder.items()}
    parsed = {path: result for path, result in results.items() if result.is_parsed}
    rules = active_rules(project)
    claims = {rule: [claim for folder in folders for claim in _standing(rule, folder)] for rule in rules}
    if unreadable_file.RULE in claims:
        claims[unreadable_file.RULE] += _unsearched(project)
    if unused_suppression.RULE in claims:
        claims[unused_suppression.RULE] = list(_unused_suppressions(parsed, claims))

    is_ignored = _path_ignores(project)
    dag_files = {path for path, result in parsed.items() if result.dags}
    link = cache(lambda step: Link(Place(*step[0]), *step[1:]))
    findings = [
        _finding(rule, project, same, dag_files, link)
        for rule, found in claims.items()
        for same in _by_place(rule, found)
        if not is_ignored(same[0].span[0], rule)
    ]
    findings.sort(
        key=lambda each: (LEVELS.index(each.level), -len(each.dag_files), each.place, each.code, each.subject)
    )
    secrets = {secret for result in results.values() for secret in result.secrets}
    return Report(
        findings,
        [FoundDag(dag_id, path, Place(*span)) for path, result in parsed.items() for dag_id, span in result.dags],
        sorted(parsed),
        frozenset(module for result in parsed.values() for module in result.modules),
        [link((*step, True)) for step in sorted({step for result in parsed.values() for step in result.unresolved})],
        masked_lines(files, secrets),
        _readers(parsed),
        frozenset(secrets),
    )


def _readers(results: Mapping[str, Result]) -> Callable[[str], set[str]]:
    @cache
    def by_question() -> dict[str, set[str]]:
        askers: dict[str, set[str]] = {}
        for path, result in results.items():
            for question in result.questions:
                askers.setdefault(question, set()).add(path)
        return askers

    def readers(path: str) -> set[str]:
        questions = f"data:{path}", f"kind:{path}", f"names:{path.rpartition('/')[0]}"
        return set[str]().union(*(by_question().get(question, ()) for question in questions))

    return readers


def _standing(rule: Rule, results: Mapping[str, Result]) -> Iterable[Claim]:
    claims = [Claim._make(claim) for path in sorted(results) for claim in results[path].claims.get(rule.name, ())]
    return rule.reconcile(claims) if rule.reconcile else claims


def _plain_claim(dag_file: str, span: Any, message: str, help: str, subject: str = "") -> Claim:
    """One that is about a file itself, and that no route leads to."""
    return Claim(dag_file, span, message, help, subject, (), 0, None, ((),), ())


def _unsearched(project: Project) -> Iterator[Claim]:
    for folder in project.folders:
        for path, reason in folder.skipped:
            yield _plain_claim(path, (path, 1, 1, 1, 1, ""), f"this was not checked: it {reason}", unreadable_file.HELP)


def _unused_suppressions(results: Mapping[str, Result], claims: Mapping[Rule, list[Claim]]) -> Iterator[Claim]:
    used = {silencer for found in claims.values() for claim in found for silencer in claim.silenced_by}
    judged = {rule.name for rule in claims}
    comments: dict[Any, list[str]] = {}  # with the files that read each
    for path, result in results.items():
        for comment in result.comments:
            comments.setdefault(comment, []).append(path)
    excused = [
        (span[0], first, last) for names, first, last, span in comments if unused_suppression.RULE.is_among(names)
    ]
    for (names, _, _, span), readers in comments.items():
        if any(path == span[0] and first - 1 <= span[1] <= last for path, first, last in excused):
            continue
        for written in names or ("",):
            rule = find_rule(written)
            if words := unused_suppression.complaint(written, rule, judged, bool(rule and (span, rule.name) in used)):
                yield from (_plain_claim(reader, span, *words, written) for reader in readers)


def _by_place(rule: Rule, claims: Iterable[Claim]) -> Iterable[list[Claim]]:
    """`connect().cursor().execute()` is one place, as is a call that several files word differently."""
    places: dict[object, list[Claim]] = {}
    is_apart = rule.name in ("heavy-import", "unused-suppression")  # one statement may name several
    for claim in claims:
        places.setdefault((claim.span[:3], claim.subject if is_apart else None), []).append(claim)
    return [same for same in places.values() if any(claim.routes for claim in same)]


def _finding(
    rule: Rule, project: Project, claims: list[Claim], dag_files: set[str], link: Callable[[Any], Link]
) -> Finding:
    best = min((claim for claim in claims if claim.routes), key=lambda claim: _preference(claim, dag_files))
    paths = {(claim.dag_file, path) for claim in claims for path in claim.routes}
    # A helper that Airflow also parses has the shortest route to its own lines, but a DAG file's says more.
    ordered = sorted([(dag_file not in dag_files, len(path), dag_file, path) for dag_file, path in paths])
    if not rule.is_cost:  # its words may hold for one route only
        ordered.sort(key=lambda route: route[2] != best.dag_file or route[3] not in best.routes)
    routes = tuple([Route(dag_file, tuple(map(link, path))) for _, _, dag_file, path in ordered])
    message = best.message + (_reach({route.dag_file for route in routes}, dag_files) if rule.is_cost else "")
    if rule.counts_dags and (others := len({(claim.dag_file, claim.data) for claim in claims if claim.routes}) - 1):
        message += f" (and {others} more built here)"
    related = tuple(map(link, best.related))
    level = project.settings.levels[rule.name]
    words, evidence = (message, best.help), frozenset(None if claim.silenced_by else claim.data for claim in claims)
    return Finding(
        rule.code, rule.name, level, *words, Place(*best.span), routes, related, best.subject, None, evidence
    )


def _preference(claim: Claim, dag_files: set[str]) -> tuple[Any, ...]:
    return -claim.rank, claim.span, claim.dag_file not in dag_files, min(map(len, claim.routes)), claim.dag_file


def _reach(files: set[str], dag_files: set[str]) -> str:
    counts = (
        (len(files & dag_files), "DAG file"),
        (len(files - dag_files), "other file" if files & dag_files else "file"),
    )
    return " of " + " and ".join(f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count)


def _path_ignores(project: Project) -> Callable[[str, Rule], bool]:
    if not project.settings.per_path_ignores:
        return lambda path, rule: False
    from pathspec import GitIgnoreSpec

    specs = [(GitIgnoreSpec.from_lines([glob]), names) for glob, names in project.settings.per_path_ignores.items()]
    return lambda path, rule: any(rule.name in names and spec.match_file(path) for spec, names in specs)
