"""What the coming commit, or a push, changes."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dagcheck.project.commit import Commit
from dagcheck.project.files import MAX_FILE_SIZE
from dagcheck.project.paths import absolute, relative
from dagcheck.project.tree import Disk, Edited, Tree

_ABSENT, _LINK, _SUBMODULE = "000000", "120000", "160000"  # git's modes


class Change(NamedTuple):
    """Its paths are absolute."""

    base: str  # the commit that it starts from
    paths: list[Path]  # to report on: those that were named, and those that pre-commit never names
    compared: frozenset[Path]  # the files that are known to differ from the base

    def compared_in(self, root: Path) -> set[str]:
        return {relative(root, path) for path in self.compared if path.is_relative_to(root)}

    def undone(self, root: Path) -> Tree:
        """A project's files without the change. Unlike the base itself, this has the untracked ones too."""
        base = Commit.named(root, self.base)
        names = self.compared_in(root)
        earlier = {name: base.read(name, MAX_FILE_SIZE + 1) if base.kind(name) == "file" else None for name in names}
        return Edited(Disk(root), earlier)


def read_change(cwd: Path, named: Sequence[Path]) -> Change:
    """Outside a repository, or before its first commit, nothing is known but the names."""
    since = os.environ.get("PRE_COMMIT_FROM_REF")  # for a push, or `pre-commit run --from-ref`
    base = "".join(_git(cwd, "merge-base", "--end-of-options", since, "HEAD")).strip() if since else "HEAD"
    paths = [absolute(cwd, path) for path in named]
    files = []
    fields = _git(cwd, "diff", "--raw", "--relative", "--no-renames", "--ignore-submodules=dirty", "-z", base, "--")
    for summary, name in zip(fields[::2], fields[1::2], strict=True) if base else ():
        old_mode, new_mode, *_ = summary.lstrip(":").split()
        if new_mode in (_ABSENT, _SUBMODULE):
            paths.append(cwd / name)
        if {old_mode, new_mode}.isdisjoint((_LINK, _SUBMODULE)):
            files.append(cwd / name)
    entries = (entry.partition("\t") for entry in _git(cwd, "ls-files", "--stage", "-z"))
    links = {cwd / name: Path(os.path.realpath(cwd / name)) for about, _, name in entries if about.startswith(_LINK)}
    return Change(base, list(dict.fromkeys(_all_names(paths, links))), frozenset(_all_names(files, links)))


def _all_names(paths: Collection[Path], links: dict[Path, Path]) -> Iterator[Path]:
    """Git knows a file by its real name, and Airflow may know it by way of a link, even from another project."""
    by_target: dict[Path, list[Path]] = {}
    for link, target in links.items():
        by_target.setdefault(target, []).append(link)
    for path in paths:
        yield path
        for target in (path, *path.parents) if links else ():
            yield from (link / path.relative_to(target) for link in by_target.get(target, ()))


def _git(cwd: Path, *arguments: str) -> list[str]:
    """Nothing if it fails. The environment is kept, as that is how git tells a hook which index it is committing."""
    try:
        listing = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, check=False).stdout
    except FileNotFoundError:
        return []
    return [os.fsdecode(field) for field in listing.split(b"\0") if field]
