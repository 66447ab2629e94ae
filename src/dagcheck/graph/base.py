"""Which commit to compare with."""

from __future__ import annotations

from pathlib import Path

from dagcheck.errors import UsageError
from dagcheck.project.git import commit_id, git
from dagcheck.records import NamedTuple

_REMOTES = ("origin", "upstream")
_USUAL_NAMES = ("main", "master", "trunk", "develop")


class Base(NamedTuple):
    commit: str
    name: str  # "v1.2", "the merge base with main"

    def __str__(self) -> str:
        short = self.commit[:7]
        return short if self.commit.startswith(self.name) else f"{self.name} ({short})"


def find_base(root: Path, ref: str | None) -> Base:
    """As in `git diff`, `main...` is where the current branch left `main`. With no `ref`, it is the main branch."""
    if ref is None:
        name, refs = _main_branch(root)
    elif ref.endswith(("...", "...HEAD")):
        name = ref.rpartition("...")[0]
        refs = [commit_id(root, name)]
    else:
        return Base(commit_id(root, ref), ref)
    # Given several, git finds the latest commit that is on any of them.
    if commit := git(root, "merge-base", "HEAD", *refs):
        return Base(commit, f"the merge base with {name}")
    _require_history(root, f"the commit at which this branch left `{name}`")
    raise UsageError(f"this branch has no commit in common with `{name}`; name a commit: `dagcheck changes BASE`")


def _main_branch(root: Path) -> tuple[str, list[str]]:
    """Its name, and its local and remote copies, of which any may be ahead."""
    places = ("refs/heads", *(f"refs/remotes/{remote}" for remote in _REMOTES))
    listing = git(root, "for-each-ref", "--format=%(refname) %(symref)", *places) or ""
    targets = dict(line.partition(" ")[::2] for line in listing.split("\n") if line)
    stated = (targets.get(f"{place}/HEAD", "").removeprefix(f"{place}/") for place in places[1:])
    for name in (*stated, *_USUAL_NAMES):
        if refs := [ref for place in places if (ref := f"{place}/{name}") in targets]:
            return name, refs
    if not git(root, "rev-parse", "--verify", "--quiet", "HEAD"):
        raise UsageError("this repository has no commit yet; `dagcheck dags` lists the DAGs that it will get")
    _require_history(root, "the main branch")
    raise UsageError("no branch is named main or master; name the one to compare with: `dagcheck changes BRANCH...`")


def _require_history(root: Path, wanted: str) -> None:
    if git(root, "rev-parse", "--is-shallow-repository") == "true":
        raise UsageError(
            f"{wanted} is not in this shallow clone; fetch it with `git fetch --unshallow origin "
            "'+refs/heads/*:refs/remotes/origin/*'`, or in GitHub Actions give the checkout step `fetch-depth: 0`"
        )
