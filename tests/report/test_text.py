import re
import subprocess
import sys
from pathlib import Path

import pytest
from report.samples import CHAIN, NETWORK, Terminal, render, report_of, typo, variable, with_dags

from dagcheck.findings import Link, Place, Route, Unchecked
from dagcheck.project.types import Airflow


def text(*findings, sources=None, **options):
    return render("text", report_of(findings, sources), **options)


def frame_of(source, *span):
    output = text(variable(1, place=Place("a.py", *span)), sources={"a.py": source})
    return [line.partition("| ")[2] for line in output.split("\n") if " | " in line]


def test_a_finding_shows_its_code_chain_and_help():
    assert text(NETWORK).split("\n") == [
        "error DAG105 parse-time-network: `requests.get` runs on every parse of 1 DAG file",
        "   dags/common/regions.py:12:12",
        "   12 |     return requests.get(URL, timeout=5).json()",
        "      |            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^",
        "   via dags/sales.py:4             imports common.settings",
        "       dags/common/settings.py:9   calls load_regions()",
        "   help: call it inside a task",
        "",
        "Checked 1 DAG file with 1 DAG for Airflow 2.10 (from requirements.txt): 1 error.",
        "",
    ]


def test_paths_are_relative_to_the_working_directory():
    output = text(NETWORK, cwd=Path("/project/dags/common"))
    assert "   regions.py:12:12" in output
    assert "via ../sales.py:4" in output


def test_one_cause_is_one_entry_in_which_neighbours_are_drawn_together():
    places = [(1, "dags/a.py", ""), (3, "dags/a.py", "near"), (50, "dags/a.py", "f"), (90, "dags/a.py", "f")]
    findings = [variable(*place, help=f"advice {place[0]}") for place in (*places, (2, "dags/b.py"))]
    output = text(*findings)
    assert re.findall(r"every parse(.*)", output) == [" (5 places in 2 files)"]
    assert re.findall(r"dags/.*", output) == ["dags/a.py:1:5", "dags/a.py:50:5", "dags/b.py:2:5"]
    assert "   help for line 1: advice 1\n   help for line 3: advice 3\n" in output
    assert "   help: advice 2\n" in output


def test_advice_for_several_files_is_given_once():
    output = text(variable(1, "dags/a.py"), variable(2, "dags/b.py"))
    assert re.findall(r"dags/.*|help", output) == ["dags/a.py:1:5", "dags/b.py:2:5", "help"]


def test_a_typo_is_one_cause_whichever_operator_takes_it_and_another_typo_is_another():
    findings = [typo("a"), typo("b", operator="PythonOperator"), typo("c", word="qeue")]
    output = text(*findings)
    assert re.findall(r"argument: (.*)", output) == [
        "`BashOperator` takes no `retires` (one of 2 like it in 2 files)",
        "`BashOperator` takes no `qeue`",
    ]
    assert "^ `PythonOperator` takes no `retires`\n" in output


def test_a_cost_counts_the_dag_files_of_all_its_places():
    findings = [
        variable(1, f"dags/{name}.py", message="`Variable.get` runs on every parse of 1 DAG file") for name in "ab"
    ]
    assert "runs on every parse of 2 DAG files (2 places in 2 files)" in render("text", with_dags(report_of(findings)))


def test_a_log_names_every_place_and_draws_one_for_each_piece_of_advice():
    findings = [variable(line) for line in range(1, 12)] + [variable(40, help="other advice")]
    output = text(*findings)
    assert "also dags/sales.py:2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n" in output
    assert (output.count("Variable.get("), output.count("help")) == (2, 2)
    assert re.search(r"(?m)^ +12 +1 +0 +warning +DAG102", output)
    assert text(*findings, show_all=True).count("Variable.get(") == 12
    assert text(*findings, verbose=True).count("Variable.get(") == 12


def test_many_notes_fold_unless_they_are_asked_for_or_fail_the_run():
    notes = [variable(1, f"dags/{number}.py", level="note") for number in range(11)]
    assert text(*notes).startswith("note DAG102 parse-time-variable: 11 places in 11 files, such as dags/0.py:1")
    assert text(*notes[:10]).count("Variable.get(") == 10
    assert text(*notes, show_all=True).count("Variable.get(") == 11
    assert text(*notes, fail_on="note").count("dags/") == 11


def test_which_routes_are_drawn():
    second = Route("dags/b.py", (Link(Place("dags/b.py", 2, 1, 2, 9), "imports common", True),))
    finding = NETWORK._replace(routes=(*NETWORK.routes, second))
    assert re.findall(r"via (\S+)", text(finding)) == ["dags/sales.py:4"]
    assert re.findall(r"via (\S+)", text(finding, named=frozenset({"dags/b.py"}))) == ["dags/b.py:2"]
    assert re.findall(r"via (\S+)", text(finding, verbose=True)) == ["dags/sales.py:4", "dags/b.py:2"]


def test_the_route_of_most_dag_files_follows_an_exceptional_shortest_one():
    direct = Route("dags/b.py", (Link(Place("dags/b.py", 2, 1, 2, 9), "calls load_regions()"),))
    usual = [Route(f"dags/{name}.py", CHAIN) for name in ("sales", "stock")]
    assert re.findall(r"via (\S+)", text(NETWORK._replace(routes=(direct, *usual)))) == [
        "dags/b.py:2",
        "dags/sales.py:4",
    ]
    assert re.findall(r"via (\S+)", text(NETWORK._replace(routes=(direct, usual[0])))) == ["dags/b.py:2"]


def test_fixes_are_announced():
    output = text(variable(1, fix="safe"), variable(2), NETWORK._replace(fix="unsafe"))
    assert "fix: available with --fix (1 of 2)" in output
    assert "fix: available with --fix --unsafe-fixes\n" in output
    assert "Fixable: 1 with --fix, and 1 with --fix --unsafe-fixes." in output


def test_the_last_line_owns_up_to_what_was_hidden_or_not_followed():
    report = report_of([], unresolved=CHAIN[:1])
    assert render("text", report, baselined=300, airflow=Airflow((2, 0), (3, 3), "")) == (
        "Checked 1 DAG file with 1 DAG for Airflow 2 and 3 (no version found): no new findings; "
        "300 in the baseline; 1 import could not be followed: `common.settings` (see --verbose).\n"
    )
    assert "dags/sales.py:4   imports common.settings" in render("text", report, verbose=True)


def test_the_last_line_names_unseen_factories_and_counts_unchecked_values():
    place = CHAIN[0].place
    unchecked = [Unchecked("factory", name, Link(place, f"calls {name}")) for name in "abbcde"]
    report = report_of([])._replace(unchecked=[*unchecked, Unchecked("policy", "owned", Link(place, "`owner`"), 12)])
    assert render("text", report).endswith(
        "no findings; DAGs made by `b`, `a`, `c` and 2 more were not seen; "
        "12 policy values could not be checked (see --verbose).\n"
    )
    assert re.findall(r"sales.py:4 +(.*)", render("text", report, verbose=True))[-2:] == ["calls e", "`owner`"]


@pytest.mark.parametrize(
    ("source", "column", "shown", "indent"),
    [
        ("\t\tf(x)", 3, "        f(x)", 8),
        ("'😀日é'; f(x)", 8, "'😀日é'; f(x)", 9),
        ("'\x1b[2J'; f(x)", 9, "'\\x1b[2J'; f(x)", 11),
        ("'\u202e\x9b'; f(x)", 7, "'\\u202e\\x9b'; f(x)", 14),
        ("a[/b][red]; f(x)", 13, "a[/b][red]; f(x)", 12),
    ],
)
def test_carets_stand_under_the_span(source, column, shown, indent):
    assert frame_of(source, 1, column, 1, column + 4) == [shown, " " * indent + "^^^^"]


def test_a_very_long_line_is_cut_around_the_span():
    code, carets = frame_of("a, " * 5000 + "f(x)" + ", b" * 5000, 1, 15001, 1, 15005)
    assert len(code) < 130
    assert code[carets.index("^") :].startswith("f(x), b")
    assert carets.strip() == "^^^^"


def test_spans_of_several_lines():
    assert frame_of("x = f(\n    1\n) + 2", 1, 5, 3, 2) == ["x = f(", "    ^^", "    1", ") + 2"]
    assert frame_of("x = f(\n" + "1,\n" * 9 + ")", 1, 5, 11, 2) == ["x = f(", "    ^^..."]


def test_a_place_without_source_has_no_frame():
    assert frame_of("", 7, 1, 7, 1) == []


def test_colour_changes_no_text_and_heeds_the_environment(monkeypatch):
    plain, coloured = text(NETWORK), text(NETWORK, out=Terminal())
    assert coloured.startswith("\x1b[1;31merror")
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert text(NETWORK) == coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert text(NETWORK, out=Terminal()) == plain


def test_plain_text_loads_no_rich():
    code = "from report.samples import *; render('text', report_of([NETWORK])); import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent.parent, text=True).split()
    assert "dagcheck.report.text" in loaded
    assert not {"rich", "dagcheck.report.sarif"} & set(loaded)


def test_statistics_rank_places_by_their_reach():
    routes = (Route("dags/a.py"), Route("dags/b.py"), Route("dags/no_dag.py"))
    shared = variable(7, "dags/shared.py", "load", routes=routes, fix="safe")
    report = report_of([NETWORK, variable(1), variable(9), shared])
    dags = [report.dags[0]._replace(dag_file=f"dags/{name}.py") for name in ("a", "b", "sales")]
    assert render("statistics", report._replace(dags=dags)).split("\n")[:8] == [
        "Findings  DAG files  Fixable  Level    Rule",
        "       1          1        0  error    DAG105 parse-time-network",
        "       3          3        1  warning  DAG102 parse-time-variable",
        "",
        "DAG files  Findings  Rules   Place to edit",
        "        2         1  DAG102  dags/shared.py:7 in load",
        "        1         1  DAG105  dags/common/regions.py:12 in load_regions",
        "        1         2  DAG102  dags/sales.py:1",
    ]
