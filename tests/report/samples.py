"""Hand-made reports, for the cases that a format must get right whatever the analysis finds."""

import io
from pathlib import Path

from dagcheck.findings import Finding, FoundDag, Link, Place, Report, Route
from dagcheck.project.types import Airflow, Cluster, Project, Settings
from dagcheck.report import Context, write

REGIONS = "\n" * 11 + "    return requests.get(URL, timeout=5).json()"
CHAIN = (
    Link(Place("dags/sales.py", 4, 1, 4, 23), "imports common.settings", is_import=True),
    Link(Place("dags/common/settings.py", 9, 11, 9, 25), "calls load_regions()"),
)
NETWORK = Finding(
    "DAG105",
    "parse-time-network",
    "error",
    "`requests.get` runs on every parse of 1 DAG file",
    "call it inside a task",
    Place("dags/common/regions.py", 12, 12, 12, 40, "load_regions"),
    (Route("dags/sales.py", CHAIN),),
    subject="requests.get",
)


def variable(line, path="dags/sales.py", scope="", **changes):
    finding = Finding(
        "DAG102",
        "parse-time-variable",
        "warning",
        "`Variable.get` runs on every parse",
        "use a template",
        Place(path, line, 5, line, 22, scope),
        (Route(path),),
        subject="Variable.get",
    )
    return finding._replace(**changes)


def typo(name, word="retires", operator="BashOperator", **changes):
    words = {"message": f"`{operator}` takes no `{word}`", "help": "correct it", "subject": word}
    return variable(1, f"dags/{name}.py", code="DAG206", rule="invalid-argument", level="error", **words)._replace(
        **changes
    )


class Terminal(io.StringIO):
    def isatty(self):
        return True


def with_dags(report):
    """The report with a DAG in each file that reaches a finding."""
    paths = sorted({path for finding in report.findings for path in finding.dag_files})
    return report._replace(dags=[report.dags[0]._replace(dag_file=path) for path in paths])


def report_of(findings, sources=None, unresolved=()):
    sources = {"dags/common/regions.py": REGIONS, **(sources or {})}
    dags = [FoundDag("sales", "dags/sales.py", Place("dags/sales.py", 6, 6, 6, 18))]

    def lines(path):
        return sources.get(path, 'x = Variable.get("a")\n' * 200).split("\n")

    return Report(findings, dags, ["dags/sales.py", "dags/clean.py"], frozenset(), unresolved, lines)


def render(format, report, root=Path("/project"), cwd=None, fail_on="warning", airflow=None, out=None, **options):
    airflow = airflow or Airflow((2, 10), (2, 10), "requirements.txt")
    project = Project(root, (), airflow, Cluster(), Settings(fail_on=fail_on))
    out = out or io.StringIO()
    write(report, format, out, Context(project, cwd or root, **options))
    return out.getvalue()
