"""Which files say how a project is installed and deployed."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename, join
from typing import Literal, get_args

from dagcheck.project.tree import Tree, names_in
from dagcheck.project.walking import own_subfolders
from dagcheck.records import NamedTuple

# Of two files that name a release, the one whose format comes first is trusted.
Format = Literal["lock", "requirements", "package", "conda", "dockerfile", "compose", "cloud", "python", "airflow"]
FORMATS: tuple[Format, ...] = get_args(Format)

_NAMES: dict[str, Format] = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml"), "lock"),
    **dict.fromkeys(("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pytest.ini", "tox.ini"), "package"),
    "airflow_local_settings.py": "airflow",
    ".python-version": "python",
}
_CLOSE_FOLDERS = ("requirements", "docker", ".github")
_DEPLOYMENT_WORDS = ("docker", "deploy", "infra", "terraform", "helm", "chart", "k8s", "kube", "airflow", "iac")
_MAX_DEPTH = 3


class Source(NamedTuple):
    path: str
    format: Format
    is_close: bool  # False for a file in some other subfolder, which may be about something else


def format_of(path: str) -> Format | None:
    """Without a regular expression, since compiling one would cost more than all the searches of a run."""
    folder, _, name = path.rpartition("/")
    if name in _NAMES or name.endswith((".py", ".sql", ".json", ".md", ".dockerignore")):
        return _NAMES.get(name)
    name = name.lower()
    if name.endswith((".txt", ".in", ".lock")):
        is_listed = "requirements" in name or "constraints" in name or basename(folder) == "requirements"
        return "requirements" if is_listed else None
    if name.endswith((".yml", ".yaml")):
        if name.startswith(("compose", "docker-compose")) and not name.startswith("composer"):
            return "compose"
        if name.startswith(("environment", "conda")):
            return "conda"
        return "cloud" if any(word in name for word in ("values", "helm", "mwaa")) else None
    if name.endswith((".tf", ".tfvars")):
        return "cloud"
    if name.startswith("pylock.") and name.endswith(".toml"):
        return "lock"
    if name.startswith("airflow") and name.endswith(".cfg"):
        return "airflow"
    return "dockerfile" if "dockerfile" in name or "containerfile" in name else None


def sources_in(tree: Tree, home: str) -> list[Source]:
    """The files in a folder at or above a DAG folder, and in its subfolders, with the most trusted first."""

    def rank(source: Source) -> tuple[object, ...]:
        name = basename(source.path)
        is_for_development = any(word in name for word in ("dev", "test", "local"))
        # The shortest name first: requirements.txt before requirements-gpu.txt.
        order = FORMATS.index(source.format), is_for_development, source.path.count("/"), len(name), source.path
        return not source.is_close, *order

    return sorted(_search(tree, home, depth=0), key=rank)


def _search(tree: Tree, folder: str, depth: int) -> Iterator[Source]:
    entries = names_in(tree, folder)
    here = basename(folder)
    is_close = depth == 0 or (depth == 1 and here in _CLOSE_FOLDERS)
    if not is_close and ("dags" in entries or "dagcheck.toml" in entries):
        return  # another deployment, or one that is searched in its own right
    for name in entries:
        if (format := format_of(path := join(folder, name))) and entries[name].is_file():
            if format == "airflow":
                if depth == 0 or (depth == 1 and here == "config"):
                    yield Source(path, format, True)
            elif is_close or format in ("dockerfile", "compose", "cloud"):
                yield Source(path, format, is_close)
    if depth == 0 or (depth < _MAX_DEPTH and "__init__.py" not in entries):
        hidden = [".github"] if depth == 0 and ".github" in entries else []
        for name in (*own_subfolders(entries), *hidden):
            is_likely = depth == 0 or any(word in f"{here}/{name}".lower() for word in _DEPLOYMENT_WORDS)
            if is_likely and name != "dags" and not name.startswith("example") and not entries[name].is_symlink():
                yield from _search(tree, join(folder, name), depth + 1)
