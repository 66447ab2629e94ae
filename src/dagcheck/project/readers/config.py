"""Airflow's own configuration: airflow.cfg, and the environment variables that override it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from posixpath import basename

from dagcheck.errors import UsageError
from dagcheck.project.cluster import OPTIONS
from dagcheck.project.deployment import Deployment
from dagcheck.project.files import Files
from dagcheck.project.readers.text import text_of

BUNDLES = "dag_processor.dag_bundle_config_list"
# Nothing else is kept, since the outcome is cached and other options hold passwords.
WANTED = {
    "core.dags_folder",
    "core.plugins_folder",
    *(f"{section}.{option.name}" for option in OPTIONS.values() for section in option.sections),
}


def from_airflow_cfgs(files: Files, paths: Sequence[str]) -> Deployment:
    """The first airflow.cfg, or else what files such as airflow-dev.cfg and airflow-prod.cfg agree on."""
    if main := [path for path in paths if basename(path) == "airflow.cfg"]:
        return _from_airflow_cfg(files, main[0])
    with suppress(UsageError):  # they may be templates
        if configs := [set(_from_airflow_cfg(files, path).config.items()) for path in paths]:
            return Deployment(config=dict(sorted(set.intersection(*configs))))
    return Deployment()


def _from_airflow_cfg(files: Files, path: str) -> Deployment:
    import configparser

    text = text_of(files, path)
    if isinstance(problem := files.read(path), str):
        raise UsageError(f"{files.root}/{path}: {problem}")
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text, path)
    except configparser.Error as error:
        raise UsageError(f"cannot read {files.root}/{path}: {error}") from error
    except AttributeError as error:  # how configparser fails on this
        raise UsageError(f"cannot read {files.root}/{path}: an indented line follows one with no `=`") from error
    options = {f"{section}.{name}": text for section in parser.sections() for name, text in parser.items(section)}
    return Deployment(config=_wanted(options), bundles=tuple(_bundle_paths(options)))


def from_environment(environment: Mapping[str, str]) -> Deployment:
    options = {
        name.removeprefix("AIRFLOW__").replace("__", ".").lower(): text
        for name, text in environment.items()
        if name.startswith("AIRFLOW__")
    }
    return Deployment(overrides=_wanted(options), bundles=tuple(_bundle_paths(options)))


def from_cloud(files: Files, path: str) -> Deployment:
    """The overrides of MWAA (`core.x`) and Cloud Composer (`core-x`), and the `config` of the official Helm chart."""
    text = re.sub(r"(?m)^\s*(?:#|//).*", "", text_of(files, path))
    value = r"""["']? *[=:] *["']?([\w./-]+)["',]*(?: +#.*)?$"""
    found = {f"{section}.{name}": given for section, name, given in re.findall(rf"(?m)\b(\w+)[.-](\w+){value}", text)}
    for _, section, block in re.findall(r"(?m)^( +)(\w+): *\n((?:\1 .*\n?|\n)*)", text):
        found |= {f"{section}.{name}": given for name, given in re.findall(rf"(?m)^ +(\w+){value}", block)}
    return Deployment(overrides=_wanted(found))


def from_local_settings(files: Files, path: str) -> Deployment:
    text = text_of(files, path)
    return Deployment(
        has_timeout_policy="task_policy" in text and "execution_timeout" in text,
        changed_by_policy=tuple(sorted(_changed_by_policy(text))),
    )


def _changed_by_policy(text: str) -> set[str]:
    """The attributes and keys that the file assigns or adds to, if it has a policy for DAGs or tasks."""
    if not re.search(r"\b(?:task|dag)_policy\b", text):
        return set()
    change = r"""\s*(?:\[[^]\n]*\]\s*)*(?:[-+|]?=(?!=)|\.(?:append|add|extend|update|setdefault|insert|remove)\()"""
    names = {*re.findall(rf"\.(\w+)(?={change})", text), *re.findall(rf"""\[["'](\w+)["']\](?={change})""", text)}
    if "setattr(" in text:
        names.update(re.findall(r"""["'](\w+)["']""", text))
    return names if re.search(r"def (?:task|dag)_policy\b", text) else {"*", *names}


def _wanted(options: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in options.items() if name in WANTED and text and "\0" not in text}


def _bundle_paths(options: Mapping[str, str]) -> Iterator[str]:
    """A local bundle has a path in the container, and a git bundle a folder of its repository, which may be this."""
    with suppress(ValueError, TypeError, AttributeError):  # such as a placeholder that the deployment fills in
        for bundle in json.loads(options.get(BUNDLES) or "[]"):
            arguments = bundle.get("kwargs") or {}
            yield str(arguments.get("path") or arguments.get("subdir") or "")
