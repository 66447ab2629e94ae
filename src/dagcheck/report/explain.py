"""Draws a rule's page, a policy, and the list of both."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TextIO

from dagcheck.findings import Level
from dagcheck.project.policies import Policy, Selector
from dagcheck.report.pages import page
from dagcheck.report.terminal import INDENT, LEVEL_STYLES, Line, draw, padded
from dagcheck.rules import Rule
from dagcheck.rules.policies.words import demand

_WIDEST = 100  # longer lines of prose are hard to read


def write_list(rules: Iterable[Rule], policies: Sequence[Policy], out: TextIO) -> None:
    rows = [(rule.code, rule.name, rule.level, rule.summary) for rule in rules]
    rows += [("policy", policy.name, policy.level, policy.message) for policy in policies]
    name_width = max(len(name) for _, name, _, _ in rows)
    lines: list[Line] = [
        [
            (f"{code}  ", ""),
            (padded(name, name_width + 2), "bold"),
            (padded(level or "off", len("warning  ")), _style(level)),
            (summary, ""),
        ]
        for code, name, level, summary in rows
    ]
    draw([*lines, [], [("`dagcheck explain NAME` says more about one.", "dim")]], out)


def write_policy(policy: Policy, out: TextIO) -> None:
    lines: list[Line] = [[(f"policy {policy.name}", "bold"), ("  ", ""), (policy.level, _style(policy.level))]]
    lines += [[(text, "")] for text in policy.message.splitlines()]
    lines += [[], [("Applies to: ", "bold"), (_selection(policy.where), "")]]
    lines += [[("Except: ", "bold"), (_selection(selector), "")] for selector in policy.unless]
    lines.append([])
    for constraint in policy.constraints:
        demands = " and ".join(demand(test, most=None) for test in constraint.tests)
        lines.append(
            [INDENT, (constraint.name, "cyan"), (f"{', if it is set,' * constraint.is_optional} must {demands}", "")]
        )
    lines += [[], [(f"It is set at {policy.place.path}:{policy.place.line}.", "dim")]]
    lines.append([(f"To allow an exception, write `# dagcheck: ignore[{policy.name}] reason` at the finding.", "dim")])
    draw(lines, out)


def _selection(selector: Selector) -> str:
    titles = ("in", "with the id", "with the tag", "that use")  # in the order of its fields
    parts = (f"{title} {' or '.join(patterns)}" for title, patterns in zip(titles, selector, strict=True) if patterns)
    kind = "tasks" if selector.operators else "DAGs"
    words = ", ".join(parts).replace("with the", "in DAGs with the", bool(selector.operators))
    return f"{kind} {words}" if words else "every DAG"


def write_page(rule: Rule, out: TextIO) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    level = f"{rule.level} by default" if rule.level else "off by default"
    draw([[(f"{rule.code} {rule.name}", "bold"), ("  ", ""), (level, _style(rule.level))], []], out)
    _title, _, body = page(rule.name).partition("\n")
    console = Console(file=out)
    console.print(Markdown(body, code_theme="ansi_dark"), width=min(console.width, _WIDEST))


def _style(level: Level | None) -> str:
    return LEVEL_STYLES[level] if level else "dim"
