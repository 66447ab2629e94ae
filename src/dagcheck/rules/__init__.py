"""One small module for each rule. A rule reads the snapshot, and neither walks a tree nor touches a file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib import import_module

from dagcheck.project.policies import Policy
from dagcheck.project.types import Project
from dagcheck.rules._base import Claim, Rule

__all__ = ["RULES", "Claim", "Rule", "active_rules", "find_rule"]

_modules = (name.removesuffix(".py") for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_")
_rules: list[Rule] = sorted(import_module(f"{__name__}.{name}").RULE for name in _modules)
RULES = {rule.name: rule for rule in _rules}


def find_rule(name_or_code: str, policies: Iterable[Policy] = ()) -> Rule | None:
    """A policy's name stands for its own part of team-policy."""
    parts = [RULES["team-policy"]._replace(part=policy.name.lower()) for policy in policies]
    return next((rule for rule in (*_rules, *parts) if rule.is_among([name_or_code])), None)


def active_rules(project: Project) -> list[Rule]:
    """Those that are on, and that apply to every release of Airflow that the project may run on."""
    return [rule for rule in _rules if rule.name in project.settings.levels and rule.since <= project.airflow.oldest]
