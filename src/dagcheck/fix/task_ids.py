"""The fix for a task id that lacks its group's prefix."""

from __future__ import annotations

import re

from dagcheck.findings import Finding
from dagcheck.fix.edits import Fix
from dagcheck.fix.literals import passage
from dagcheck.fix.module import Module
from dagcheck.fix.sources import Sources


def add_prefix(sources: Sources, module: Module, finding: Finding) -> Fix | None:
    (full_id, *others), place = finding.evidence, finding.place
    if others or not re.fullmatch(r"[\w.-]+", full_id, re.ASCII):
        return None
    if not place.path.endswith(".py"):
        place = place._replace(column=1, end_column=len(module.lines[place.line - 1]) + 1)
    text, quoted = passage(module, place), rf"""['"]({re.escape(finding.subject)})\\?['"]"""
    if "xcom_pull" in text.text:
        pattern = rf"(?:xcom_pull\(|task_ids\s*=)\s*(?:[\[(][^\])]*?)?\\?{quoted}"
        edits = tuple(text.edits(pattern, full_id))
        is_clear = len(edits) == 1 or "dag_id" not in text.text
    else:  # where it is written twice, one may be something that is compared
        edits = tuple(text.edits(quoted, full_id))
        is_clear = len(edits) == 1 and not re.search(rf"(?:\w[\[(]|[=!]= *){quoted}", text.text.replace("get_task", ""))
    return Fix("unsafe", edits) if edits and is_clear else None
