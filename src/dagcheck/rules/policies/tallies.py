"""What only the whole project tells of a policy: that it matches nothing, and how many values went unchecked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from dagcheck.findings import Claim, Level, Link, Place, Unchecked
from dagcheck.project.policies import Constraint, Policy
from dagcheck.project.types import Project
from dagcheck.records import NamedTuple


class Tally(NamedTuple):
    """On a draft that is no finding: the policy may apply here, and this many values were not known."""

    unchecked: int


def subject(policy: Policy, constraint: Constraint) -> str:
    """Baselines store it."""
    return f"{policy.name}: {constraint.name}"


def policy_name(about: str) -> str:
    return about.partition(": ")[0]


def conclude(claims: Sequence[Claim], project: Project) -> Iterator[Claim | Unchecked]:
    applied = {claim.subject for claim in claims}
    unchecked: Counter[tuple[str, Place]] = Counter()
    for claim in claims:
        if not isinstance(claim.data, Tally):
            yield claim
        elif claim.data.unchecked and claim.chain is None:
            yield claim  # it is suppressed, and so the comment is of use
        elif claim.data.unchecked:
            unchecked[claim.subject, claim.span] += claim.data.unchecked
    for (about, place), number in unchecked.items():
        name, _, key = about.partition(": ")
        times = f" ({number:,} values)" * (number > 1)
        yield Unchecked("policy", name, Link(place, f"`{key}`, for policy `{name}`{times}"), number)
    for policy in project.settings.policies:
        yield from _idle(policy, [each for each in policy.constraints if subject(policy, each) not in applied])


def _idle(policy: Policy, constraints: list[Constraint]) -> Iterator[Claim]:
    """A slip in a pattern or a name would otherwise pass for compliance."""
    if not constraints:
        return
    if len(constraints) == len(policy.constraints):
        targets = " or ".join(dict.fromkeys("DAG" if each.target == "dag" else "task" for each in constraints))
        arguments = " or ".join(f"`{each.keys[0]}`" for each in constraints if each.target == "task")
        message = f"policy `{policy.name}` matches no {targets}" + f" that takes {arguments}" * (targets == "task")
    else:
        message = f"policy `{policy.name}` matches no task that takes `{constraints[0].keys[0]}`"
    help = "check its `where` and `unless`, and how its arguments are spelt; or delete it"
    level: Level = "note" if policy.level == "note" else "warning"
    yield Claim(policy.place.path, policy.place, message, help, f"{policy.name}: matches nothing", level=level)
