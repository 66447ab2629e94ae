"""Draws a rule's page, and the list of rules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from dagcheck.report.pages import page
from dagcheck.report.terminal import LEVEL_STYLES, Line, draw, padded

if TYPE_CHECKING:
    from dagcheck.rules import Rule

_WIDEST = 100  # longer lines of prose are hard to read


def write_list(rules: Iterable[Rule], out: TextIO) -> None:
    rules = list(rules)
    name_width = max(len(rule.name) for rule in rules)
    lines: list[Line] = [
        [
            (f"{rule.code}  ", ""),
            (padded(rule.name, name_width + 2), "bold"),
            (padded(rule.level or "off", len("warning  ")), _style(rule)),
            (rule.summary, ""),
        ]
        for rule in rules
    ]
    draw([*lines, [], [("`dagcheck explain RULE` shows a rule's page.", "dim")]], out)


def write_page(rule: Rule, out: TextIO) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    level = f"{rule.level} by default" if rule.level else "off by default"
    draw([[(f"{rule.code} {rule.name}", "bold"), ("  ", ""), (level, _style(rule))], []], out)
    _title, _, body = page(rule.name).partition("\n")
    console = Console(file=out)
    console.print(Markdown(body, code_theme="ansi_dark"), width=min(console.width, _WIDEST))


def _style(rule: Rule) -> str:
    return LEVEL_STYLES[rule.level] if rule.level else "dim"
