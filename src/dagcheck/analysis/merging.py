"""From each file's claims to the project's report: one finding for each place, however many files reach it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter

from dagcheck.analysis.lines import masked_lines
from dagcheck.analysis.results import Comment, Result
from dagcheck.analysis.routes import by_way_of
from dagcheck.analysis.sharing import distinct
from dagcheck.findings import LEVELS, Claim, Finding, Level, Place, Report, Route, Unchecked
from dagcheck.project.files import Files
from dagcheck.project.types import Project
from dagcheck.rules import RULES, Rule, active_rules, find_rule, unreadable_file, unused_suppression

Askers = Callable[[Collection[str]], set[str]]  # the files whose results rest on any of these questions


def merge(project: Project, files: Files, folders: Sequence[Mapping[str, Result]], askers: Askers) -> Report:
    results = {path: result for folder in folders for path, result in folder.items()}
    parsed = {path: result for path, result in results.items() if result.is_parsed}
    claims = {rule: [claim for each in folders for claim in _standing(rule, each)] for rule in active_rules(project)}
    unchecked = list({each for result in parsed.values() for each in result.factories})
    for rule in claims:
        if rule.conclude:
            concluded = list(rule.conclude(claims[rule], project))
            claims[rule] = [each for each in concluded if isinstance(each, Claim)]
            unchecked += (each for each in concluded if isinstance(each, Unchecked))
    if unreadable_file.RULE in claims:
        claims[unreadable_file.RULE] += _unsearched(project)
    if unused_suppression.RULE in claims:
        claims[unused_suppression.RULE] = list(_unused_suppressions(project, parsed, claims))

    is_ignored = _path_ignores(project)
    dag_files = {path for path, result in parsed.items() if result.dags}
    findings = [
        _summed_up(rule, project.settings.levels[rule.name], same, dag_files)
        for rule, found in claims.items()
        for same in _by_place(rule, found)
        if not is_ignored(same[0].span.path, rule)
    ]
    secrets = {secret for result in results.values() for secret in result.secrets}
    groups = distinct(result.modules for result in parsed.values())
    return Report(
        in_order(findings),
        [dag for result in parsed.values() for dag in result.dags],
        sorted(parsed),
        frozenset(module.path for group in groups for module in group if not module.is_in_task),
        sorted({link for result in parsed.values() for link in result.unresolved}),
        masked_lines(files, secrets),
        lambda paths: askers([question for path in paths for question in _questions_about(path)]),
        frozenset(secrets),
        partial(by_way_of, results),
        sorted(unchecked),
    )


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings, key=lambda each: (LEVELS.index(each.level), -len(each.dag_files), each.place, each.code, each.subject)
    )


def _summed_up(rule: Rule, level: Level, claims: Sequence[Claim], dag_files: Collection[str]) -> Finding:
    """The finding for the claims at one place, of which at least one is not suppressed."""
    standing = [claim for claim in claims if claim.chain is not None]
    ordered = sorted(standing, key=lambda claim: _shortest_first(claim, dag_files))
    worst = min({claim.level or level for claim in standing}, key=LEVELS.index)
    best = min(ordered, key=lambda claim: ((claim.level or level) != worst, -claim.rank, claim.span))
    first = [] if rule.is_cost else [best]  # its words may hold for one route only
    routes = tuple(dict.fromkeys([Route(claim.dag_file, claim.chain or ()) for claim in (*first, *ordered)]))
    message = best.message + (_reach({claim.dag_file for claim in standing}, dag_files) if rule.is_cost else "")
    if rule.counts_dags and (others := len({(claim.dag_file, claim.data) for claim in standing}) - 1):
        message += f" (and {others} more built here)"
    return Finding(
        rule.code,
        rule.name,
        max(level, worst, key=LEVELS.index),
        message,
        best.help,
        best.span,
        routes,
        best.related,
        best.subject,
        evidence=frozenset(None if claim.silenced_by else claim.data for claim in claims),
        claims=tuple(standing),
    )


def narrowed(finding: Finding, claims: Sequence[Claim], dag_files: Collection[str]) -> Finding:
    """The finding as some of its claims would word it. A fix must still be right for all of them."""
    if len(claims) == len(finding.claims):
        return finding
    return _summed_up(RULES[finding.rule], finding.level, claims, dag_files)._replace(evidence=finding.evidence)


def _shortest_first(claim: Claim, dag_files: Collection[str]) -> tuple[bool, int, str, object]:
    """A helper that Airflow also parses has the shortest route to its own lines, but a DAG file's says more."""
    return claim.dag_file not in dag_files, len(claim.chain or ()), claim.dag_file, claim.chain


def _reach(files: set[str], dag_files: Collection[str]) -> str:
    with_dags = sum(file in dag_files for file in files)
    counts = (with_dags, "DAG file"), (len(files) - with_dags, "other file" if with_dags else "file")
    return " of " + " and ".join(f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count)


def _questions_about(path: str) -> tuple[str, ...]:
    return f"data:{path}", f"kind:{path}", f"names:{path.rpartition('/')[0]}"


def _standing(rule: Rule, results: Mapping[str, Result]) -> Iterable[Claim]:
    claims = [claim for result in results.values() for claim in result.claims.get(rule.name, ())]
    return rule.reconcile(claims) if rule.reconcile else claims


def _unsearched(project: Project) -> Iterator[Claim]:
    for folder in project.folders:
        for path, reason in folder.skipped:
            yield Claim(path, Place(path, 1, 1, 1, 1), f"this was not checked: it {reason}", unreadable_file.HELP)


def _unused_suppressions(
    project: Project, results: Mapping[str, Result], claims: Mapping[Rule, list[Claim]]
) -> Iterator[Claim]:
    used = {
        (place, name)
        for rule, found in claims.items()
        for claim in found
        for place in claim.silenced_by
        for name in (rule.name, rule.about(claim.subject).part)
    }
    judged = {rule.name for rule in claims}
    readers: dict[int, list[str]] = {}  # of each group of modules
    for path, result in results.items():
        for group in result.modules:
            readers.setdefault(id(group), []).append(path)
    comments: dict[Comment, list[list[str]]] = {}
    for group in distinct(result.modules for result in results.values()):
        for module in filter(attrgetter("comments"), group):
            for comment in () if module.is_in_task else module.comments:
                comments.setdefault(comment, []).append(readers[id(group)])
    excuses = [comment for comment in comments if unused_suppression.RULE.is_among(comment.rules)]
    for comment, lists in comments.items():
        place = comment.place
        if any(
            each.place.path == place.path and each.first_line - 1 <= place.line <= each.last_line for each in excuses
        ):
            continue
        for written in comment.rules or ("",):
            rule = find_rule(written, project.settings.policies)
            is_used = rule is not None and (place, rule.part or rule.name) in used
            if words := unused_suppression.complaint(written, rule, judged, is_used):
                yield from (Claim(path, place, *words, written) for path in sorted(set[str]().union(*lists)))


def _by_place(rule: Rule, claims: Iterable[Claim]) -> Iterable[list[Claim]]:
    """`connect().cursor().execute()` is one place, as is a call that several files word differently."""
    places: dict[object, list[Claim]] = {}
    for claim in claims:
        places.setdefault((claim.span[:3], rule.is_per_subject and claim.subject), []).append(claim)
    return [same for same in places.values() if any(claim.chain is not None for claim in same)]


def _path_ignores(project: Project) -> Callable[[str, Rule], bool]:
    if not project.settings.per_path_ignores:
        return lambda path, rule: False
    from pathspec import GitIgnoreSpec

    specs = [(GitIgnoreSpec.from_lines([glob]), names) for glob, names in project.settings.per_path_ignores.items()]
    return lambda path, rule: any(rule.name in names and spec.match_file(path) for spec, names in specs)
