"""`dagcheck explain [RULE]`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser

from dagcheck.errors import UsageError
from dagcheck.project.settings_file import suggestion
from dagcheck.report.explain import write_list, write_page
from dagcheck.rules import RULES, find_rule


def main(argv: list[str]) -> int:
    parser = ArgumentParser(prog="dagcheck explain", description="Show a rule's page, or list the rules.")
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a name or a code, such as heavy-import or DAG101")
    word = parser.parse_args(argv).rule
    if word is None:
        write_list(RULES.values(), sys.stdout)
        return 0
    rule = find_rule(word.lower()) or find_rule(word.upper())
    if rule is None:
        # Someone who types one word of a name, such as "timeout", is too far off for a spelling match.
        containing = [name for name in RULES if word.lower() in name]
        hint = (
            f"; did you mean `{containing[0]}`?"
            if len(containing) == 1
            else suggestion(word, [*RULES, *(rule.code for rule in RULES.values())])
        )
        raise UsageError(f"unknown rule `{word}`{hint or '; `dagcheck explain` lists the rules'}")
    write_page(rule, sys.stdout)
    return 0
