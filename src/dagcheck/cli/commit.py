"""What the coming commit, or a push, changes."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from dagcheck.findings import Report
from dagcheck.project.commit import Commit
from dagcheck.project.files import MAX_FILE_SIZE, Files
from dagcheck.project.paths import absolute, relative
from dagcheck.project.tree import Disk, Edited, Tree
from dagcheck.records import NamedTuple

_ABSENT, _LINK, _SUBMODULE = "000000", "120000", "160000"  # git's modes


class Change(NamedTuple):
    """Its paths are absolute."""

    base: str  # the commit that it starts from
    paths: list[Path]  # to report on: those that were named, and those that pre-commit never names
    compared: frozenset[Path]  # the files that are known to differ from the base
    staged: frozenset[str]  # all that git's index holds, by git's own names

    def compared_in(self, root: Path) -> set[str]:
        return {relative(root, path) for path in self.compared if path.is_relative_to(root)}

    def left_behind(self, cwd: Path, report: Report, files: Files) -> Iterator[str]:
        """pre-commit leaves untracked modules in place, so a check passes on them though the commit lacks them."""
        root = Path(files.root)
        named = {relative(root, path) for path in self.paths}
        prefix = os.path.join(relative(cwd, root), "")
        for path in sorted(report.read_files) if self.staged else ():
            if prefix + path in self.staged or ".zip/" in path:
                continue
            real = relative(cwd, root / files.tree.real_path(path))
            if real in self.staged or real.startswith("../") or files.is_ignored(path) or files.is_in_submodule(path):
                continue
            users = (user for user in sorted(report.readers([path])) if prefix + user in self.staged)
            if user := next((user for user in users if user in named or path in named), None):
                yield f"{prefix}{user} imports {real}, which is not in this commit; `git add` it"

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
    index = [entry.partition("\t") for entry in _git(cwd, "ls-files", "--stage", "-z")]
    links = {cwd / name: Path(os.path.realpath(cwd / name)) for about, _, name in index if about.startswith(_LINK)}
    staged = frozenset(name for _, _, name in index)
    return Change(base, list(dict.fromkeys(_all_names(paths, links))), frozenset(_all_names(files, links)), staged)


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
