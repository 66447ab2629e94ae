"""What a profile tells people, in the order in which they act on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from dagcheck.profile.capacity import interval, parses_a_day
from dagcheck.profile.costs import Cost, slowest_first
from dagcheck.profile.render.blocks import Cell, Row, Section, bar, duration, listed
from dagcheck.profile.results import Profile
from dagcheck.profile.sites import is_import
from dagcheck.profile.timing import Timing
from dagcheck.report.context import Context
from dagcheck.report.wording import FIX_FLAGS, counted

MAX_ROWS = 10  # of each list but the files, unless --verbose
MAX_PARTS = 5
MAX_CODE_LENGTH = 60
WORTH_A_FIX_SECONDS = 0.001
FLOOD_BYTES = 1_000_000

_OUTCOMES = {
    "stopped": "not measured, as the guard stopped it",
    "failed": "failed",
    "timeout": "failed",
    "crashed": "failed",
}
_PRE_IMPORT_HINT = (
    "help: from 2.6, Airflow loads a module just once if a top-level import in a DAG file gives its full, current name"
)
_PYTHON_GUARD_WARNING = "On this system the guard cannot stop all that compiled libraries do to files or the network."
_LIVE_HINT = "Run with --live to measure these against the real services."


def sections(profile: Profile, context: Context) -> list[Section]:
    writer = _Writer(profile, context)
    found = (
        writer.files(),
        writer.breakdown(),
        writer.fixes(),
        writer.blocked(),
        writer.harmless(),
        writer.capacity(),
        writer.summary(),
    )
    return [section for section in found if section.rows or section.paragraphs]


class _Writer:
    def __init__(self, profile: Profile, context: Context) -> None:
        self._profile = profile
        self._context = context
        self._cluster = context.project.cluster
        self._limit = None if context.verbose else MAX_ROWS

    def files(self) -> Section:
        timings = self._profile.timings
        longest = max((timing.seconds for timing in timings), default=0)
        has_past = any(timing.past for timing in timings)
        rows = []
        for timing in timings:
            cells = [
                Cell(self._context.path(timing.path), is_code=True),
                Cell("-" if timing.parse["seconds"] is None else duration(timing.seconds), "bold"),
                Cell(duration(timing.spread) if len(timing.samples) > 1 else "-", "dim"),
                Cell(bar(timing.seconds, longest), "red" if timing.has_failed else "cyan"),
                Cell(str(len(timing.parse["dags"]))),
                Cell(f"{timing.parse['tasks']:,}"),
            ]
            rows.append(Row(cells + (_past(timing) if has_past else []), list(self._remarks(timing))))
        headings = ["file", ">median", ">spread", "", ">DAGs", ">tasks"]
        return Section("Parse time by file", headings + ([">previous", ">change", ">best"] if has_past else []), rows)

    def _remarks(self, timing: Timing) -> Iterator[Cell]:
        parse = timing.parse
        if not timing.is_ok:
            where = f" at {self._place(*parse['error_at']).text}" if parse["error_at"] else ""
            yield Cell(
                f"{_OUTCOMES[parse['outcome']]}{where}: {parse['error']}", "red" if timing.has_failed else "yellow"
            )
        if parse["outcome"] == "stopped":
            yield Cell(f"help: to measure it, {_what_to_pass(timing)}", "dim")
        if changed := [self._context.path(path) for path in parse["changed_files"] if not path.startswith("/")]:
            yield Cell(f"changes files on every parse (the guard gave it copies): {listed(changed, 3)}", "yellow")
        if self._profile.is_over_budget(timing):
            yield Cell(f"over the budget of {self._profile.options.budget:g} s", "red")
        if parse["output_bytes"] >= FLOOD_BYTES:
            yield Cell(f"printed {parse['output_bytes'] / 1e6:,.0f} MB of output", "yellow")

    def breakdown(self) -> Section:
        costs = [*self._profile.verdicts, *self._profile.unflagged]
        slowest = sorted(self._profile.timings, key=lambda timing: -timing.seconds)
        rows = [row for timing in slowest[: self._limit] if timing.seconds for row in self._parts(timing, costs)]
        return Section("Where the time goes", ["", ">time", ">share", ""], rows, self._more(len(slowest), "file"))

    def _parts(self, timing: Timing, costs: Sequence[Cost]) -> Iterator[Row]:
        def row(first: Cell, seconds: float, what: Cell) -> Row:
            share = Cell(f"{min(seconds / timing.seconds, 1):.0%}", "dim")
            return Row([first._replace(text=f"  {first.text}"), Cell(duration(seconds)), share, what])

        yield Row([Cell(self._context.path(timing.path), "bold", True), Cell(duration(timing.seconds), "bold")])
        own = sorted(((cost.files.get(timing.path) or 0, cost) for cost in costs), key=lambda part: -part[0])
        parts = [(seconds, cost) for seconds, cost in own[:MAX_PARTS] if seconds >= timing.seconds / 50]
        for seconds, cost in parts:
            yield row(self._place(cost.path, cost.line), seconds, self._what(cost))
        serializing = timing.parse["serialize_seconds"]
        rest = timing.seconds - serializing - sum(seconds for seconds, _ in parts)
        for name, seconds, what in (
            ("other lines", rest, "and Airflow's checks of the DAGs"),
            ("Airflow", serializing, f"serializing {counted(timing.parse['tasks'], 'task')}"),
        ):
            if seconds >= timing.seconds / 50:
                yield row(Cell(name), seconds, Cell(what, "dim"))
        if calls := sum(each["calls"] for each in timing.parse["interceptions"]):
            what = f"{counted(calls, 'call')} blocked or stubbed"
            yield Row([Cell("  not measured"), Cell("?"), Cell(""), Cell(what, "yellow")])

    def fixes(self) -> Section:
        fixes = [cost for cost in self._profile.fixes if (cost.seconds or 0) >= WORTH_A_FIX_SECONDS]
        daily = parses_a_day(self._cluster)
        rows = [
            Row(
                [
                    Cell(duration((cost.seconds or 0) * daily), "bold"),
                    Cell(duration(cost.cpu_seconds * daily)),
                    Cell(duration(cost.seconds or 0)),
                    Cell(f"{cost.calls:,}" if cost.calls else "-"),
                    Cell(str(len(cost.files))),
                    self._place(cost.path, cost.line),
                    self._what(cost),
                ],
                list(self._advice(cost)),
            )
            for cost in fixes[: self._limit]
        ]
        title = f"Fixes, by the time they save at one parse every {interval(self._cluster):g} s"
        headings = [">a day", ">CPU a day", ">a pass", ">calls", ">files", "place", ""]
        return Section(title, headings, rows, self._more(len(fixes), "place"))

    def _advice(self, cost: Cost) -> Iterator[Cell]:
        if cost.finding is None:
            is_airflow = self._what(cost).text.startswith(("from airflow.", "import airflow."))
            yield Cell(_PRE_IMPORT_HINT if is_airflow else "slow, though no rule flags it", "dim")
            return
        if cost.finding.help:
            yield Cell(f"help: {cost.finding.help}", "dim")
        if cost.finding.fix:
            yield Cell(f"fix: available with dagcheck {FIX_FLAGS[cost.finding.fix]}", "dim")
        heirs = [
            self._place(other.path, other.line).text
            for other in self._profile.verdicts
            if other is not cost and other.finding and is_import(other.finding)
            if other.finding.subject == cost.finding.subject and not other.files.keys().isdisjoint(cost.files)
        ]
        if heirs:
            yield Cell(f"the same files import it again at {listed(heirs, 3)}, which must move too", "dim")

    def blocked(self) -> Section:
        """The findings that were kept from the real thing, then the calls of that kind that no rule flagged."""
        costs = slowest_first([cost for cost in self._profile.verdicts if cost.status == "blocked"])
        entries = [(cost.calls or 0, cost.path, cost.line, self._what(cost)) for cost in costs]
        flagged = {
            (cost.path, line)
            for cost in costs
            if cost.finding
            for line in range(cost.line, cost.finding.place.end_line + 1)
        }
        interceptions = self._profile.interceptions
        others: Counter[tuple[str, int, str]] = Counter()
        for each in interceptions:
            if (each["path"], each["line"]) not in flagged:
                target = f" {each['target']}" if each["target"] and each["answer"] == "blocked" else ""
                others[each["path"], each["line"], f"{each['kind']}{target} (not flagged)"] += each["calls"]
        entries += [(calls, path, line, Cell(what)) for (path, line, what), calls in others.items()]
        entries.sort(key=lambda entry: -entry[0])
        rows = [Row([Cell(f"{calls:,}"), self._place(path, line), what]) for calls, path, line, what in entries]
        paragraphs = self._more(len(rows), "place")
        for kind, remedy in (("Variable", "--variables or AIRFLOW_VAR_<KEY>"), ("Connection", "AIRFLOW_CONN_<ID>")):
            if keys := sorted(
                {e["target"] for e in interceptions if (e["kind"], e["answer"]) == (kind, "placeholder")}
            ):
                names = listed(keys, len(keys) if self._context.verbose else 2 * MAX_ROWS)
                paragraphs.append(Cell(f"Placeholders stood for {counted(len(keys), kind)}: {names}. Use {remedy}."))
        if rows and not self._profile.options.live:
            paragraphs.append(Cell(_LIVE_HINT, "yellow"))
        title = "Blocked or stubbed: counted, but not timed"
        return Section(title, [">calls a pass", "place", ""], rows[: self._limit], paragraphs)

    def harmless(self) -> Section:
        unfinished = {timing.path for timing in self._profile.timings if not timing.is_ok}
        rows = []
        for cost in self._profile.verdicts:
            if cost.status == "negligible":
                verdict = "negligible: loaded already"
            elif cost.status == "not-run" and cost.calls:
                verdict = "not run: the import failed"
            elif cost.status == "not-run":
                is_cut_short = cost.finding and not unfinished.isdisjoint(cost.finding.dag_files)
                verdict = "not run: a file did not finish" if is_cut_short else "not run"
            elif cost.status == "confirmed" and (cost.seconds or 0) < WORTH_A_FIX_SECONDS:
                verdict = f"confirmed: {counted(cost.calls or 0, 'call')}, under 1 ms"
            else:
                continue
            rows.append(Row([Cell(verdict), self._place(cost.path, cost.line), self._what(cost)]))
        title = "Findings with little or no cost in this run"
        return Section(title, ["verdict", "place", ""], rows[: self._limit], self._more(len(rows), "finding"))

    def capacity(self) -> Section:
        cluster = self._cluster
        paragraphs = []
        for load in self._profile.capacities:
            text = f"{self._context.path(load.folder)}: "
            if load.work_seconds:
                text += (
                    f"parsing every file once takes {'at least ' * load.is_partial}{duration(load.work_seconds)}, or "
                    f"{duration(load.pass_seconds)} with parsing_processes = {cluster.parsing_processes}. "
                )
            target = f"the {interval(cluster):g} s interval"
            if load.fits is None:
                text += f"With {counted(load.unmeasured_files, 'file')} not measured, there is no verdict on {target}."
            elif load.fits:
                text += f"That fits {target}{', leaving out the calls that were not timed' * load.is_partial}."
            else:
                needs_more = load.processes_needed > cluster.parsing_processes
                text += f"That does not fit {target}{f'; it needs {load.processes_needed} processes' * needs_more}."
            paragraphs.append(Cell(text, {True: "green", False: "red", None: "yellow"}[load.fits]))
            if over := listed([self._context.path(path) for path in load.over_timeout]):
                text = (
                    f"These reach dagbag_import_timeout ({cluster.import_timeout:g} s), so Airflow drops them: {over}."
                )
                paragraphs.append(Cell(text, "red"))
        return Section("The DAG processor", paragraphs=paragraphs)

    def summary(self) -> Section:
        profile = self._profile
        timings = profile.timings
        counts = {
            "failed": sum(timing.has_failed for timing in timings),
            "not measured": sum(timing.parse["outcome"] == "stopped" for timing in timings),
            "over budget": sum(map(profile.is_over_budget, timings)),
            "unchanged and not parsed again": sum(timing.skipped for timing in timings),
        }
        statuses = Counter(cost.status.replace("-", " ") for cost in profile.verdicts)
        dags = counted(sum(len(timing.parse["dags"]) for timing in timings), "DAG")
        problems = ", ".join(f"{number} {what}" for what, number in counts.items() if number)
        verdicts = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
        text = (
            f"Profiled {counted(len(timings), 'file')} with {dags} on Airflow {profile.interpreter.airflow}"
            f"{', live' if profile.options.live else ''}{f': {problems}' if problems else ''}. "
            f"Cost findings: {verdicts or 'none'}."
        )
        paragraphs = [Cell(warning, "yellow") for warning in profile.warnings]
        if profile.guards and "python" in profile.guards.values():
            paragraphs.append(Cell(_PYTHON_GUARD_WARNING, "yellow"))
        return Section("", paragraphs=[*paragraphs, Cell(text, "bold red" if profile.has_failed else "bold")])

    def _place(self, path: str, line: int) -> Cell:
        return Cell(f"{self._context.path(path)}:{line}", is_code=True)

    def _what(self, cost: Cost) -> Cell:
        if cost.finding:
            return Cell(
                f"{cost.finding.code} {'import ' * is_import(cost.finding)}{cost.finding.subject}", is_code=True
            )
        # The report masks credentials only in the files that it read.
        report = self._profile.report
        code = (
            "".join(report.lines(cost.path)[cost.line - 1 : cost.line]).strip()
            if cost.path in report.read_files
            else ""
        )
        return Cell(code if len(code) <= MAX_CODE_LENGTH else f"{code[:MAX_CODE_LENGTH]}...", is_code=True)

    def _more(self, total: int, noun: str) -> list[Cell]:
        hidden = total - (self._limit or total)
        return [Cell(f"--verbose shows {counted(hidden, f'more {noun}')}.", "dim")] if hidden > 0 else []


def _what_to_pass(timing: Timing) -> str:
    made_up = [each for each in timing.parse["interceptions"] if each["answer"] in ("placeholder", "blocked")]
    ways = []
    if keys := sorted({each["target"] for each in made_up if each["kind"] == "Variable"}):
        ways.append(f"pass --variables FILE with a value for {listed(keys, 3)}")
    if ids := sorted({each["target"] for each in made_up if each["kind"] == "Connection"}):
        ways.append(f"set {listed([f'AIRFLOW_CONN_{conn_id.upper()}' for conn_id in ids], 3)}")
    return ", or ".join([*[" and ".join(ways)] * bool(ways), "pass --live to use the real services and files"])


def _past(timing: Timing) -> list[Cell]:
    if timing.skipped:
        change = Cell("unchanged", "dim")
    elif not timing.change:
        change = Cell("-" if timing.change is None else "none", "dim")
    elif timing.change > 0:
        change = Cell(f"+{duration(timing.change)}", "red")
    else:
        change = Cell(f"-{duration(-timing.change)}", "green")
    return [
        Cell(duration(timing.past.previous) if timing.past else "-"),
        change,
        Cell("-" if timing.best is None else duration(timing.best)),
    ]
