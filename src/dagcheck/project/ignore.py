"""`.airflowignore`, in both of its syntaxes. Paths here are relative to the DAG folder."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress

from dagcheck.project.types import Airflow, Cluster
from dagcheck.records import NamedTuple

IGNORE_FILE = ".airflowignore"
# Such as `lib/` or `*_test.py`. Most ignore files hold nothing else, and importing pathspec is a fifth of a warm run.
PLAIN_GLOB = r"(?!.*\*\*|.*//|(?:.*/)?\*/?$)/?([\w.*-](?:[\w.*/-]*[\w.*-])?)/?"


# Lookaround, backreferences, atomic groups, conditions, possessive repeats and `\Z`, after any escapes before them.
NOT_IN_RE2 = r"(?<!\\)(?:\\\\)*(?:\(\?(?:<?[=!]|[>(#]|P=)|\\[1-9Z]|[*+?}]\+)"


class Glob(NamedTuple):
    line: str
    regex: re.Pattern[str]
    ignores: bool  # False after `!`
    anchor: int | None  # how much of a path is the ignore file's own folder; None to match base names
    is_for_folders: bool


class Ignores(NamedTuple):
    """The patterns in force in one folder. With both syntaxes, a path is ignored if either ignores it."""

    syntaxes: tuple[str, ...]
    has_old_globs: bool  # as up to Airflow 3.0
    uses_re2: bool
    regexps: tuple[re.Pattern[str], ...] = ()
    globs: tuple[Glob, ...] = ()

    @classmethod
    def empty(cls, airflow: Airflow, cluster: Cluster) -> Ignores:
        defaults = {"regexp" if version < (3, 0) else "glob" for version in (airflow.oldest, airflow.newest)}
        syntaxes = (cluster.ignore_syntax,) if cluster.ignore_syntax else tuple(defaults)
        uses_re2 = (2, 6) <= airflow.oldest < (3, 0) and (airflow.newest < (3, 0) or not cluster.ignore_syntax)
        return cls(syntaxes, airflow.newest < (3, 1), uses_re2)

    def extended(self, text: str, folder: str) -> Ignores:
        """These patterns, and those of the ignore file in `folder`. Airflow drops a pattern that is not valid."""
        regexps, globs = list(self.regexps), list(self.globs)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # `re` has opinions on the user's patterns
            for line in filter(None, (re.sub(r"\s*#.*", "", line) for line in re.split(r"\r\n?|\n", text))):
                if "regexp" in self.syntaxes and not (self.uses_re2 and re.search(NOT_IN_RE2, line)):
                    with suppress(re.error):
                        regexps.append(re.compile(line))
                if "glob" in self.syntaxes:
                    with suppress(ValueError, re.error):
                        globs += _compile_glob(line, folder)
        # Up to 3.0 a repeated pattern is dropped, so it cannot undo a `!` between the two.
        return self._replace(regexps=tuple(regexps), globs=tuple(dict.fromkeys(globs) if self.has_old_globs else globs))

    def match(self, path: str, is_folder: bool) -> bool:
        if any(regexp.search(path) for regexp in self.regexps):
            return True
        for glob in reversed(self.globs):
            subject = path.rpartition("/")[2] if glob.anchor is None else path[glob.anchor :]
            if self._glob_matches(glob, subject, is_folder):
                return glob.ignores
        return False

    def _glob_matches(self, glob: Glob, subject: str, is_folder: bool) -> bool:
        """Older and newer Airflows differ from git, and from each other, on patterns such as `*/` and `lib/**`."""
        if self.has_old_globs:
            return bool(glob.regex.search(subject + "/" * (is_folder and glob.is_for_folders)))
        return (is_folder or not glob.is_for_folders) and bool(glob.regex.search(subject + "/" * is_folder))


def _compile_glob(line: str, folder: str) -> list[Glob]:
    anchor = (len(folder) + 1 if folder else 0) if "/" in line.rstrip("/") else None
    is_for_folders = line.rstrip().endswith("/")
    if plain := re.fullmatch(PLAIN_GLOB, line):
        regex = "^" + re.escape(plain[1]).replace(r"\*", "[^/]*") + ("/" if is_for_folders else "(?:/|$)")
        return [Glob(line, re.compile(regex), True, anchor, is_for_folders)]
    if line.strip() == "/":
        return []
    from pathspec import GitIgnoreSpec

    return [
        Glob(line, pattern.regex, pattern.include, anchor, is_for_folders)
        for pattern in GitIgnoreSpec.from_lines([line]).patterns
        if pattern.include is not None and pattern.regex is not None
    ]
