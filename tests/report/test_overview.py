import json
import os
import random
import re
import shlex
import subprocess
import sys

import pytest
from report.samples import Terminal, render, report_of, typo, variable, with_dags

from dagcheck.findings import LEVELS, Route
from dagcheck.rules import RULES


@pytest.fixture(autouse=True)
def no_colour(plain_environment, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


def on_screen(findings, **options):
    return render("text", with_dags(report_of(findings)), out=Terminal(), **options)


def typos(count):
    return [typo(number, word=f"word{number}") for number in range(count)]


def cost(subject, reach, **changes):
    routes = tuple(Route(f"dags/{number}.py") for number in range(reach))
    return variable(1, subject=subject, message=f"`{subject}` runs", routes=routes, **changes)


def test_the_parts_come_in_the_order_of_urgency_and_none_is_crowded_out():
    others = [typo("x", code=code, level="warning") for code in ("DAG305", "DAG501", "DAG403")]
    others = [each._replace(rule=name) for each, name in zip(others, RULES, strict=False)]
    lines = on_screen([cost("narrow", 1, level="error"), cost("wide", 30), *others, *typos(200)]).splitlines()
    assert len(lines) <= 80
    titles = [line for line in lines if re.match("[A-Z]", line)]
    assert re.fullmatch(r"Broken now \(\d+ of 200 causes\)", titles[0])
    assert [title.split()[0] for title in titles[1:]] == [
        "Will",
        "Against",
        "Slows",
        "Other",
        "Findings",
        "Next",
        "Checked",
    ]
    assert re.findall(r"`(\w+)` runs", "\n".join(lines)) == ["wide", "narrow"]


@pytest.mark.parametrize("seed", range(20))
def test_any_run_with_many_findings_fits_the_screen_and_counts_every_rule(seed):
    pick = random.Random(seed)
    rules = pick.sample(list(RULES.values()), pick.randint(1, len(RULES)))
    findings = [
        typo(
            pick.randrange(50),
            word="w" * pick.randrange(300),
            code=rule.code,
            rule=rule.name,
            level=pick.choice(LEVELS),
        )
        for rule in rules
        for _ in range(pick.randint(11, 30))
    ]
    output = on_screen(findings)
    assert sum(max(1, -(-len(line) // 120)) for line in output.splitlines()) <= 80
    assert all(f"  {rule.code} {rule.name}\n" in output for rule in rules)


def test_a_few_findings_are_never_cut():
    findings = [each._replace(help="advice " * 200) for each in typos(10)]
    assert on_screen(findings).count("Variable.get(") == 10


def test_what_fits_the_screen_is_not_cut():
    findings = [typo(number) for number in range(40)]
    assert on_screen(findings).count("dags/") == 40


@pytest.mark.parametrize(
    ("is_terminal", "variables", "is_cut"),
    [
        (True, [], True),
        (False, [], False),
        (False, ["PRE_COMMIT"], True),
        (False, ["PRE_COMMIT", "CI"], False),
        (True, ["CI"], False),
    ],
)
def test_only_a_screen_gets_the_overview(is_terminal, variables, is_cut, monkeypatch):
    for name in variables:
        monkeypatch.setenv(name, "1")
    output = render("text", report_of(typos(50)), out=Terminal() if is_terminal else None)
    assert (output.count("takes no") < 50) == is_cut


def test_machine_formats_are_never_cut():
    report = report_of(typos(200))
    assert render("concise", report, out=Terminal()).count("takes no") == 200
    assert len(json.loads(render("json", report, out=Terminal()))["findings"]) == 200


def test_a_baseline_is_not_offered_for_findings_that_are_new():
    assert "--write-baseline" in on_screen(typos(50))
    assert "--write-baseline" not in on_screen(typos(50), baselined=3)
    assert "--write-baseline" not in on_screen(typos(50), named=frozenset({"dags/1.py"}))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_in_a_real_terminal_a_repeated_typo_is_one_entry_and_the_next_command_shows_every_place(write, dagcheck):
    source = "import pandas\nfrom airflow import DAG\ndag = DAG('d{}', schedule=None, tgas=['a'])\n"
    root = write({f"my project/dags/d{number}.py": source.format(number) for number in range(86)})
    screen, keyboard = os.openpty()
    subprocess.run([sys.executable, "-m", "dagcheck", "my project"], cwd=root, stdout=keyboard, timeout=60)
    output = os.read(screen, 65536).decode().replace("\r", "")
    for descriptor in (screen, keyboard):
        os.close(descriptor)
    assert output.count("takes no `tgas`") == 1
    assert "(86 places in 86 files)" in output
    command = re.search(r"Next\n +dagcheck (.*?)   ", output)[1]
    assert dagcheck(*shlex.split(command)).stdout.count("tgas=") == 86
