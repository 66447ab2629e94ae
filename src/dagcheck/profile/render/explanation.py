"""The sections that say what the time went on: in each file, and summed over all of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dagcheck.profile.advice import is_slow_and_unflagged
from dagcheck.profile.capacity import interval, parses_a_day
from dagcheck.profile.causes import Cause, causes_of, leading
from dagcheck.profile.render.blocks import Cell, Row, Section, duration, listed
from dagcheck.profile.render.phrases import MAX_ROWS, flagged, limit, more, place
from dagcheck.profile.results import Profile
from dagcheck.profile.sites import findings_by_site, is_import
from dagcheck.profile.timing import Timing
from dagcheck.report.context import Context
from dagcheck.report.wording import FIX_FLAGS, counted

MAX_FILES = 3
MAX_DETAILS = 3
WORTH_NAMING = 0.05  # as a share of its cause
WORTH_A_ROW = 0.02  # as a share of all the time


def breakdown(profile: Profile, context: Context) -> Section:
    slowest = sorted((timing for timing in profile.timings if timing.parse["parts"]), key=lambda t: -t.seconds)
    shown = slowest[: limit(context, MAX_FILES)]
    rows = [row for timing in shown for row in _file(timing, profile, context)]
    headings = ["", ">time", ">share", ""]
    return Section("Where each file's time goes", headings, rows, more(len(slowest) - len(shown), "file"))


def _file(timing: Timing, profile: Profile, context: Context) -> Iterator[Row]:
    yield Row([Cell(context.path(timing.path), "bold", True), Cell(duration(timing.seconds), "bold")])
    for cause in leading(causes_of([timing], findings_by_site(profile.report)), timing.seconds):
        places = [place(*line, context).text for line in cause.places]
        where = f"{places[0]}{f' +{len(places) - 1}' if places[1:] else ''}" if places else "-"
        share = Cell(f"{cause.seconds / timing.seconds:.0%}", "dim")
        yield Row([Cell(f"  {where}", is_code=bool(places)), Cell(duration(cause.seconds)), share, _name(cause)])
    if calls := sum(each["calls"] for each in timing.parse["interceptions"]):
        what = f"{counted(calls, 'call')} that did not reach the real service"
        yield Row([Cell("  not timed"), Cell("?"), Cell(""), Cell(what, "yellow")])


def causes(profile: Profile, context: Context) -> Section:
    total, cluster = profile.seconds, context.project.cluster
    worth_a_row = sum(cause.seconds >= WORTH_A_ROW * total for cause in profile.causes[:MAX_ROWS])
    shown = profile.causes[: limit(context, max(len(leading(profile.causes, total)), worth_a_row))]
    if not shown or not total:
        return Section("")
    rows = [
        Row(
            [
                Cell(duration(cause.seconds), "bold"),
                Cell(f"{cause.seconds / total:.0%}"),
                Cell(duration(cause.seconds * parses_a_day(cluster))),
                Cell(duration(cause.cpu_seconds * parses_a_day(cluster))),
                Cell(str(len(cause.files))),
                _name(cause),
            ],
            list(_details(cause, profile, context)) if number < (limit(context) or len(shown)) else [],
        )
        for number, cause in enumerate(shown)
    ]
    explained = min(sum(cause.seconds for cause in shown) / total, 1)
    footer = (
        f"These make up {explained:.0%} of the {duration(total)} that parsing each file once takes. "
        f"A day is one parse every {interval(cluster):g} s."
    )
    headings = [">time", ">share", ">a day", ">CPU a day", ">files", "cause"]
    paragraphs = [Cell(footer), *more(len(profile.causes) - len(shown), "cause")]
    return Section("Causes, summed over all files", headings, rows, paragraphs)


def _name(cause: Cause) -> Cell:
    if cause.finding and cause.is_stand_in:
        return Cell(f"{flagged(cause.finding).text}, without the wait for the real service")
    if cause.finding:
        return flagged(cause.finding)
    if cause.kind in ("import", "call"):
        return Cell(f"import {cause.name}" if cause.kind == "import" else cause.name, is_code=True)
    return Cell({"code": "your own code: ", "airflow": "Airflow: "}.get(cause.kind, "") + cause.name)


def _details(cause: Cause, profile: Profile, context: Context) -> Iterator[Cell]:
    if cause.places:
        yield Cell(f"at {listed([place(*line, context).text for line in cause.places], MAX_DETAILS)}")
    if inside := _shares(cause.inside, cause.seconds):
        yield Cell(f"of which: {inside}")
    yield from (Cell(line, "dim") for line in _advice(cause, profile, context))
    if cause.setting:
        yield Cell(f"to have `dagcheck check` report it, add under [tool.dagcheck]: {cause.setting}", "dim")


def _shares(parts: Mapping[str, float], whole: float) -> str:
    largest = list(parts.items())[:MAX_DETAILS]
    return ", ".join(f"{name} {seconds / whole:.0%}" for name, seconds in largest if seconds > WORTH_NAMING * whole)


def _advice(cause: Cause, profile: Profile, context: Context) -> Iterator[str]:
    finding = cause.finding
    if cause.kind == "import" and cause.name.startswith("airflow.") and profile.interpreter.release >= (2, 6):
        yield f"help: put `import {cause.name}` at the top of any DAG file; Airflow then loads it once for all files"
    elif finding and finding.help:
        yield f"help: {finding.help}"
    elif is_slow_and_unflagged(cause):
        yield f"help: move this {cause.kind} into the task or callback that needs it, so that parsing skips it"
    if finding and finding.fix:
        yield f"fix: available with dagcheck {FIX_FLAGS[finding.fix]}"
    if finding and is_import(finding):
        heirs = [
            place(other.path, other.line, context).text
            for other in profile.verdicts
            if other.finding and is_import(other.finding) and other.finding.subject == finding.subject
            if (other.path, other.line) not in cause.places and not other.files.keys().isdisjoint(cause.files)
        ]
        if heirs:
            yield f"the same files import it again at {listed(heirs, MAX_DETAILS)}, which must move too"
