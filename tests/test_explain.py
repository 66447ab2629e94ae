import pytest

from dagcheck.cli.explain import main
from dagcheck.errors import UsageError
from dagcheck.rules import RULES


@pytest.fixture
def explain(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        assert main(list(arguments)) == 0
        return capsys.readouterr().out

    return run


def test_a_rule_is_found_by_name_or_code_in_any_case(explain):
    shown = explain("heavy-import")
    assert shown.startswith("DAG101 heavy-import  warning by default\n")
    assert "import pandas as pd" in shown
    assert "```" not in shown
    assert explain("DAG101") == explain("dag101") == explain("Heavy-Import") == shown


def test_without_a_rule_it_lists_them_all(explain):
    rows = [line.split()[:3] for line in explain().splitlines() if line.startswith("DAG")]
    assert rows == [[rule.code, rule.name, rule.level or "off"] for rule in RULES.values()]


def test_no_page_is_cut_short_on_a_narrow_terminal(explain):
    for name in RULES:
        shown = explain(name)
        assert "When to suppress" in shown
        assert "…" not in shown, name


def test_brackets_are_not_taken_for_markup(explain):
    assert "ignore[parse-time-variable]" in explain("unused-suppression")


@pytest.mark.parametrize(
    ("word", "hint"),
    [
        ("heavy-imports", "did you mean `heavy-import`"),
        ("duplicate_dag_id", "did you mean `duplicate-dag-id`"),
        ("timeout", "did you mean `missing-execution-timeout`"),
        ("zzz", "`dagcheck explain` lists the rules"),
    ],
)
def test_an_unknown_rule_gets_a_suggestion(word, hint):
    with pytest.raises(UsageError, match=hint):
        main([word])


def test_the_command(dagcheck):
    shown = dagcheck("explain", "DAG301")
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "zombie" in shown.stdout
    unknown = dagcheck("explain", "heavy-imprt")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "heavy-import" in unknown.stderr
