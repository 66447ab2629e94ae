"""How places, findings and cut lists are worded, in every section."""

from __future__ import annotations

from dagcheck.findings import Finding
from dagcheck.profile.render.blocks import Cell
from dagcheck.profile.sites import is_import
from dagcheck.report.context import Context
from dagcheck.report.wording import counted

MAX_ROWS = 10  # of each list but the files, unless --verbose


def place(path: str, line: int, context: Context) -> Cell:
    return Cell(f"{context.path(path)}:{line}", is_code=True)


def flagged(finding: Finding) -> Cell:
    return Cell(f"{finding.code} {'import ' * is_import(finding)}{finding.subject}", is_code=True)


def limit(context: Context, rows: int = MAX_ROWS) -> int | None:
    return None if context.verbose else rows


def more(hidden: int, noun: str) -> list[Cell]:
    return [Cell(f"--verbose shows {counted(hidden, f'more {noun}')}.", "dim")] if hidden > 0 else []
