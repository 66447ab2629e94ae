"""What a profile tells people, in the order in which they act on it."""

from __future__ import annotations

from collections import Counter

from dagcheck.profile.capacity import interval
from dagcheck.profile.costs import slowest_first
from dagcheck.profile.render import explanation, ranking
from dagcheck.profile.render.blocks import Cell, Row, Section, duration, listed
from dagcheck.profile.render.phrases import MAX_ROWS, flagged, limit, more, place
from dagcheck.profile.results import Profile
from dagcheck.report.context import Context
from dagcheck.report.wording import counted

WORTH_A_FIX_SECONDS = 0.001

_PYTHON_GUARD_WARNING = (
    "On this system, dagcheck cannot stop compiled libraries from changing files or using the network, "
    "apart from the database drivers that it knows."
)
_STATUS_WORDS = {"confirmed": "timed", "negligible": "cost nothing", "blocked": "not timed", "not-run": "not run"}


def sections(profile: Profile, context: Context) -> list[Section]:
    writers = (ranking.files, ranking.changes, explanation.breakdown, explanation.causes, _untimed, _harmless, _load)
    found = (write(profile, context) for write in (*writers, _summary))
    return [section for section in found if section.rows or section.paragraphs]


def _untimed(profile: Profile, context: Context) -> Section:
    """The findings that were kept from the real thing, then the calls of that kind that no rule flagged."""
    costs = slowest_first([cost for cost in profile.verdicts if cost.status == "blocked"])
    entries = [(cost.calls or 0, cost.path, cost.line, flagged(cost.finding)) for cost in costs if cost.finding]
    lines = {(c.path, line) for c in costs if c.finding for line in range(c.line, c.finding.place.end_line + 1)}
    interceptions = profile.interceptions
    others: Counter[tuple[str, int, str]] = Counter()
    for each in interceptions:
        if (each["path"], each["line"]) not in lines:
            target = f" {each['target']}" if each["target"] and each["answer"] == "blocked" else ""
            others[each["path"], each["line"], f"{each['kind']}{target} (no rule reports it)"] += each["calls"]
    entries += [(calls, path, line, Cell(what)) for (path, line, what), calls in others.items()]
    entries.sort(key=lambda entry: -entry[0])
    shown = entries[: limit(context)]
    rows = [Row([Cell(f"{calls:,}"), place(path, line, context), what]) for calls, path, line, what in shown]
    paragraphs = more(len(entries) - len(shown), "place")
    for kind, remedy in (("Variable", "pass --variables FILE"), ("Connection", "set AIRFLOW_CONN_<ID>")):
        if keys := sorted({e["target"] for e in interceptions if (e["kind"], e["answer"]) == (kind, "placeholder")}):
            names = listed(keys, limit(context, 2 * MAX_ROWS) or len(keys))
            text = f"Placeholder values were used for {counted(len(keys), kind)}: {names}. For real ones, {remedy}."
            paragraphs.append(Cell(text))
    if rows and not profile.options.live:
        paragraphs.append(Cell("Pass --live to time these against the real services.", "yellow"))
    return Section("Calls that were counted but not timed", [">calls", "place", ""], rows, paragraphs)


def _harmless(profile: Profile, context: Context) -> Section:
    unfinished = {timing.path for timing in profile.timings if not timing.is_ok}
    rows = []
    for cost in profile.verdicts:
        assert cost.finding
        if cost.status == "negligible":
            why = "it was loaded already"
        elif cost.status == "not-run" and cost.calls:
            why = "the import failed"
        elif cost.status == "not-run":
            why = "it did not run" if unfinished.isdisjoint(cost.finding.dag_files) else "its file did not finish"
        elif cost.status == "confirmed" and (cost.seconds or 0) < WORTH_A_FIX_SECONDS:
            why = f"under 1 ms for {counted(cost.calls or 0, 'call')}"
        else:
            continue
        rows.append(Row([place(cost.path, cost.line, context), flagged(cost.finding), Cell(why)]))
    shown = rows[: limit(context)]
    title = "Findings with little or no cost in this run"
    return Section(title, ["place", "finding", "why"], shown, more(len(rows) - len(shown), "finding"))


def _load(profile: Profile, context: Context) -> Section:
    cluster = context.project.cluster
    target = f"the {interval(cluster):g} s interval between parses"
    paragraphs = []
    for load in profile.capacities:
        text = f"{context.path(load.folder)}: "
        if load.work_seconds:
            text += (
                f"parsing each file once takes {'at least ' * load.is_partial}{duration(load.work_seconds)}, or "
                f"{duration(load.pass_seconds)} with parsing_processes = {cluster.parsing_processes}. "
            )
        if load.fits is None:
            text += f"With {counted(load.unmeasured_files, 'file')} not measured, there is no verdict on {target}."
        elif load.fits:
            text += f"That fits {target}{', leaving out the calls that were not timed' * load.is_partial}."
        else:
            needs_more = load.processes_needed > cluster.parsing_processes
            text += f"That does not fit {target}{f'; it needs {load.processes_needed} processes' * needs_more}."
        paragraphs.append(Cell(text, {True: "green", False: "red", None: "yellow"}[load.fits]))
        if over := listed([context.path(path) for path in load.over_timeout]):
            text = f"These reach dagbag_import_timeout ({cluster.import_timeout:g} s), so Airflow fails them: {over}."
            paragraphs.append(Cell(text, "red"))
    return Section("Load on Airflow's DAG processor", paragraphs=paragraphs)


def _summary(profile: Profile, context: Context) -> Section:
    timings = profile.timings
    counts = {
        "failed": sum(timing.has_failed for timing in timings),
        "not measured": sum(timing.parse["outcome"] == "stopped" for timing in timings),
        "over budget": sum(map(profile.is_over_budget, timings)),
        "unchanged and not parsed again": sum(timing.skipped for timing in timings),
    }
    problems = [f"{number} {what}" for what, number in counts.items() if number]
    if profile.comparison and profile.comparison.total and profile.comparison.total.is_over_budget:
        problems.append("the total is over budget")
    statuses = Counter(_STATUS_WORDS[cost.status] for cost in profile.verdicts)
    dags = counted(sum(len(timing.parse["dags"]) for timing in timings), "DAG")
    verdicts = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
    text = (
        f"Profiled {counted(len(timings), 'file')} with {dags} on Airflow {profile.interpreter.airflow}"
        f"{', with --live' * profile.options.live}{': ' * bool(problems)}{', '.join(problems)}. "
        f"Findings about parse time: {verdicts or 'none'}."
    )
    paragraphs = [Cell(warning, "yellow") for warning in profile.warnings]
    if profile.guards and "python" in profile.guards.values():
        paragraphs.append(Cell(_PYTHON_GUARD_WARNING, "yellow"))
    return Section("", paragraphs=[*paragraphs, Cell(text, "bold red" if profile.has_failed else "bold")])
