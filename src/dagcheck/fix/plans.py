"""The fix for each finding of one file, as far as that file can tell."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dagcheck.analysis import Analyser
from dagcheck.analysis.workers import on_deep_stack
from dagcheck.findings import Finding
from dagcheck.fix import arguments, heavy_imports, lookups, templates
from dagcheck.fix.edits import Fix
from dagcheck.fix.module import Module

# A rule's planners, in the order in which they are tried. Each reads the evidence that its rule leaves.
PLANNERS: dict[str, tuple[Callable[[Module, Finding], Fix | None], ...]] = {
    "heavy-import": (heavy_imports.plan,),
    "parse-time-variable": (templates.plan, lookups.plan),
    "callable-called": (arguments.pass_uncalled,),
    "misplaced-argument": (arguments.rename_default, arguments.move_setting),
    "removed-api": (arguments.use_current_name,),
    "conflicting-concurrency": (arguments.use_current_name,),
}


def plan(analyser: Analyser, path: str, findings: Sequence[Finding]) -> list[Fix | None]:
    def work() -> list[Fix | None]:
        module = Module(analyser.forms.get(analyser.files, path), analyser.files.source(path), findings)
        attempts = ((planner(module, finding) for planner in PLANNERS[finding.rule]) for finding in findings)
        return [next(filter(None, fixes), None) for fixes in attempts]

    return on_deep_stack(work)
