"""`dagcheck explain [NAME]`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.project.policies import Policy
from dagcheck.project.root import group_by_root
from dagcheck.project.settings import read_settings
from dagcheck.project.settings_file import read_settings_file, suggestion
from dagcheck.project.tree import Disk
from dagcheck.report.explain import write_list, write_page, write_policy
from dagcheck.rules import RULES, find_rule


def main(argv: list[str]) -> int:
    description = "Show a rule's page or one of your policies, or list them all."
    parser = ArgumentParser(prog="dagcheck explain", description=description)
    parser.add_argument("name", nargs="?", metavar="NAME", help="such as heavy-import, DAG101, or a policy's name")
    word = parser.parse_args(argv).name
    # A rule's page needs no settings, and is there to be read when they are wrong.
    if word is not None and (rule := find_rule(word)):
        write_page(rule, sys.stdout)
        return 0
    policies = _policies(Path.cwd())
    if word is None:
        write_list(RULES.values(), policies, sys.stdout)
    else:
        write_policy(_policy_called(word, policies), sys.stdout)
    return 0


def _policies(cwd: Path) -> Sequence[Policy]:
    [root] = group_by_root(cwd, [cwd])
    return read_settings(read_settings_file(Disk(root)), RULES, (), (), None).policies


def _policy_called(word: str, policies: Sequence[Policy]) -> Policy:
    by_name = {policy.name.lower(): policy for policy in policies}
    if word.lower() in by_name:
        return by_name[word.lower()]
    names = [*RULES, *by_name]
    # Someone who types one word of a name, such as "timeout", is too far off for a spelling match.
    containing = [name for name in names if word.lower() in name]
    codes = [rule.code for rule in RULES.values()]
    hint = f"; did you mean `{containing[0]}`?" if len(containing) == 1 else suggestion(word, names + codes)
    kinds = "rule or policy" if policies else "rule"
    raise UsageError(f"unknown {kinds} `{word}`{hint or '; `dagcheck explain` lists the rules'}")
