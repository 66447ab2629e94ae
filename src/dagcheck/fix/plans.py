"""The fixes for the findings of one file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from dagcheck.findings import Finding
from dagcheck.fix import arguments, braces, heavy_imports, invalid_templates, lookups, task_ids, templates
from dagcheck.fix.edits import Fix
from dagcheck.fix.module import Module
from dagcheck.fix.sources import NotProved, Sources
from dagcheck.syntax.stack import on_deep_stack

# The rules that have fixes, with their planners in the order of trial. Each reads the evidence that its rule leaves.
PLANNERS: dict[str, tuple[Callable[[Sources, Module, Finding], Fix | None], ...]] = {
    "heavy-import": (heavy_imports.plan,),
    "parse-time-variable": (templates.plan, lookups.plan),
    "callable-called": (arguments.pass_uncalled,),
    "misplaced-argument": (arguments.rename_default, arguments.move_setting),
    "removed-api": (arguments.use_current_name,),
    "conflicting-concurrency": (arguments.use_current_name,),
    "invalid-template": (invalid_templates.add_space, invalid_templates.rename),
    "unrendered-template": (braces.double,),
    "unknown-task": (task_ids.add_prefix,),
}
CROSS_MODULES = {"heavy-import", "parse-time-variable"}  # nearly all their proofs ask which other files use a name


def plan(sources: Sources, findings: Sequence[Finding]) -> list[Fix | None]:
    def first_fix(finding: Finding) -> Fix | None:
        if finding.rule not in PLANNERS:
            return None
        module = sources.module(finding.place.path)
        module.reported = {each.place for each in findings}
        for planner in PLANNERS[finding.rule]:
            with suppress(NotProved):
                if fix := planner(sources, module, finding):
                    return fix
        return None

    return on_deep_stack(lambda: list(map(first_fix, findings)))
