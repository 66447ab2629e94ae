"""Asking git about the repository that holds a project."""

from __future__ import annotations

import os
import subprocess
import weakref
from pathlib import Path
from typing import IO, cast

from dagcheck.errors import UsageError
from dagcheck.project.paths import repository_of

# Git sets these for a hook, and they would point every command at one repository, whatever folder it runs in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def git(root: Path, *arguments: str) -> str | None:
    """What the command prints in the repository that holds `root`, or None if its answer is no (status 1)."""
    top = repository_of(root)
    if top is None:
        raise UsageError(f"{root} is not in a git repository, so it has no commits to compare with")
    try:
        done = subprocess.run(["git", *arguments], cwd=top, env=_environment(top), capture_output=True, check=False)
    except OSError as error:
        raise UsageError(f"cannot run git, which is needed to read a commit: {error.strerror}") from error
    if done.returncode not in (0, 1):
        raise UsageError(f"git failed in {top}: {os.fsdecode(done.stderr).strip().removeprefix('fatal: ')}")
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")


def commit_id(root: Path, ref: str) -> str:
    """The full id of the commit that a branch, a tag or any other revision names."""
    found = git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found and found.isalnum():  # a range gives `^id`
        return found
    if git(root, "rev-parse", "--is-shallow-repository") == "true":
        raise UsageError(
            f"`{ref}` is not in this clone, which holds only the latest commits; fetch the rest with "
            "`git fetch --unshallow`, or in GitHub Actions give the checkout step `fetch-depth: 0`"
        )
    if git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"origin/{ref}^{{commit}}"):
        raise UsageError(f"there is no local branch `{ref}`; did you mean `origin/{ref}`?")
    raise UsageError(f"git knows no commit `{ref}`; check the name, or run `git fetch` if it is only on the server")


def _environment(top: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # If `.git` turns out to be no repository, git must not take one from further up.
    return {**inherited, "GIT_CEILING_DIRECTORIES": os.path.dirname(os.path.realpath(top))}


class Objects:
    """One repository's objects, all read through one git process."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._processes: dict[int, subprocess.Popen[bytes]] = {}  # by reader: a forked worker needs pipes of its own
        weakref.finalize(self, _stop, self._processes)

    def read(self, name: str, limit: int | None = None) -> tuple[str, bytes]:
        """An object's id, and the first `limit` bytes of it. Raises OSError if git does not have it."""
        process = self._processes.get(os.getpid()) or self._start()
        questions, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        os.write(questions.fileno(), f"{name}\n".encode())
        header = answers.readline().split()  # the id, the type and the size
        if len(header) != 3:
            raise OSError("it is not in this clone")
        size = int(header[2])
        if limit is None or size <= limit:
            content = answers.read(size)
            if answers.read(1) != b"\n":
                raise OSError("git stopped while reading it")
        else:
            content = answers.read(limit)
            _stop(self._processes)  # sooner than wait for the rest
        return header[0].decode(), content

    def _start(self) -> subprocess.Popen[bytes]:
        process = self._processes[os.getpid()] = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=self._top,
            env=_environment(self._top),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        return process


def _stop(processes: dict[int, subprocess.Popen[bytes]]) -> None:
    if process := processes.pop(os.getpid(), None):
        with process:
            process.kill()
