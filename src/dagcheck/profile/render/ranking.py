"""The sections that list the files: by their time, and by how it changed."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.profile.comparison import Change
from dagcheck.profile.render.blocks import Cell, Row, Section, bar, duration, listed
from dagcheck.profile.render.phrases import place
from dagcheck.profile.results import Profile
from dagcheck.profile.timing import Timing
from dagcheck.report.context import Context

FLOOD_BYTES = 1_000_000


def files(profile: Profile, context: Context) -> Section:
    longest = max((timing.seconds for timing in profile.timings), default=0)
    has_past = not profile.comparison and any(timing.past for timing in profile.timings)
    rows = []
    for timing in profile.timings:
        cells = [
            Cell(context.path(timing.path), is_code=True),
            Cell("-" if timing.parse["seconds"] is None else duration(timing.seconds), "bold"),
            Cell(duration(timing.spread) if len(timing.samples) > 1 else "-", "dim"),
            Cell(bar(timing.seconds, longest), "red" if timing.has_failed else "cyan"),
            Cell(str(len(timing.parse["dags"]))),
            Cell(f"{timing.parse['tasks']:,}"),
        ]
        rows.append(Row(cells + (_past(timing) if has_past else []), list(_remarks(timing, profile, context))))
    headings = ["file", ">time", ">varies by", "", ">DAGs", ">tasks"]
    return Section("Parse time by file", headings + ([">last run", ">change", ">best"] if has_past else []), rows)


def _remarks(timing: Timing, profile: Profile, context: Context) -> Iterator[Cell]:
    parse = timing.parse
    where = f" at {place(*parse['error_at'], context).text}" if parse["error_at"] else ""
    if timing.has_failed:
        yield Cell(f"failed{where}: {parse['error']}", "red")
    elif not timing.is_ok:
        yield Cell(f"not measured: it needs a real value or service, and stopped{where}: {parse['error']}", "yellow")
        yield Cell(f"help: to measure it, {_what_to_pass(timing)}", "dim")
    if changed := [context.path(path) for path in parse["changed_files"] if not path.startswith("/")]:
        yield Cell(f"changes files on every parse (here, only copies of them): {listed(changed, 3)}", "yellow")
    if profile.is_too_slow(timing):
        yield Cell(f"over the budget of {profile.options.budget:g} s", "red")
    if parse["output_bytes"] >= FLOOD_BYTES:
        yield Cell(f"printed {parse['output_bytes'] / 1e6:,.0f} MB of output", "yellow")


def _what_to_pass(timing: Timing) -> str:
    made_up = [each for each in timing.parse["interceptions"] if each["answer"] == "placeholder"]
    ways = []
    if keys := sorted({each["target"] for each in made_up if each["kind"] == "Variable"}):
        ways.append(f"pass --variables FILE with a value for {listed(keys, 3)}")
    if ids := sorted({each["target"] for each in made_up if each["kind"] == "Connection"}):
        ways.append(f"set {listed([f'AIRFLOW_CONN_{conn_id.upper()}' for conn_id in ids], 3)}")
    return ", or ".join(filter(None, (" and ".join(ways), "pass --live to use the real services and files")))


def _past(timing: Timing) -> list[Cell]:
    return [
        Cell(duration(timing.past.previous) if timing.past else "-"),
        Cell("unchanged", "dim") if timing.skipped else _difference(timing.change),
        Cell("-" if timing.best is None else duration(timing.best)),
    ]


def _difference(seconds: float | None, of: float = 0) -> Cell:
    if not seconds:
        return Cell("-" if seconds is None else "none", "dim")
    text = f"{'+' if seconds > 0 else '-'}{duration(abs(seconds))}{f' ({seconds / of:+.0%})' if of else ''}"
    return Cell(text, "red" if seconds > 0 else "green")


def changes(profile: Profile, context: Context) -> Section:
    comparison = profile.comparison
    if comparison is None:
        return Section("")
    ranked = sorted(comparison.files.items(), key=lambda entry: (-entry[1].seconds, -entry[1].now))
    rows = [_change(Cell(context.path(path), is_code=True), change) for path, change in ranked]
    if comparison.total:
        rows.append(_change(Cell("total", "bold"), comparison.total))
    paragraphs = [
        Cell("These times leave out waiting for a free core. A change within the noise is shown as none.", "dim")
    ]
    if others := [context.path(t.path) for t in profile.timings if t.is_ok and t.path not in comparison.files]:
        paragraphs.append(Cell(f"Not compared, as they do not load in {comparison.ref}: {listed(others)}.", "yellow"))
    title = f"Change since {comparison.ref} ({comparison.commit[:8]})"
    return Section(title, ["file", ">before", ">now", ">change"], rows, paragraphs)


def _change(name: Cell, change: Change) -> Row:
    times = [duration(change.base) if change.base else "new", duration(change.now) if change.now else "removed"]
    notes = []
    if change.is_over_budget:
        notes.append(Cell(f"over the budget of {change.allowed:+.0%}", "red"))
    elif not change.is_settled:
        notes.append(Cell(f"too close to the budget of {change.allowed:+.0%} to tell, so it passes", "yellow"))
    return Row([name, *map(Cell, times), _difference(change.seconds, change.base)], notes)
