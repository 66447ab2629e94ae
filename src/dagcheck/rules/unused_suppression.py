from __future__ import annotations

from collections.abc import Container

from dagcheck.rules._base import Rule

# Only the whole project's findings tell that a comment is unused, so `analysis` asks `complaint` about each.
RULE = Rule(
    "DAG903",
    "unused-suppression",
    "warning",
    "A suppression comment silences nothing",
    lambda *_: (),
    is_per_subject=True,
)


def complaint(written: str, rule: Rule | None, judged: Container[str], is_used: bool) -> tuple[str, str] | None:
    """The message and help for one name in a comment. A rule that did not run cannot be judged."""
    if not written:
        return "this suppression names no rule, so it silences nothing", "write `# dagcheck: ignore[rule] reason`"
    if rule is None:
        return f"this suppression names `{written}`, which is not a rule", "`dagcheck explain` lists the rules"
    if rule.name in judged and rule is not RULE and not is_used:
        return f"this suppression of `{written}` silences nothing", "delete it"
    return None
