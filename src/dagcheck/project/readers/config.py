"""Airflow's own configuration: airflow.cfg, and the environment variables that override it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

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


def from_airflow_cfg(files: Files, path: str) -> Deployment:
    import configparser

    if files.kind(path) != "file":
        return Deployment()  # Docker makes a folder where a file to mount is missing
    if isinstance(problem := files.read(path), str):
        raise UsageError(f"{files.root}/{path}: {problem}")
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text_of(files, path), path)
    except configparser.Error as error:
        raise UsageError(f"cannot read {files.root}/{path}: {error}") from error
    options = {f"{section}.{name}": text for section in parser.sections() for name, text in parser.items(section)}
    return Deployment(config=_wanted(options), bundles=tuple(_bundle_paths(options)))


def from_environment(environment: Mapping[str, str]) -> Deployment:
    options = {
        name.removeprefix("AIRFLOW__").replace("__", ".").lower(): text
        for name, text in environment.items()
        if name.startswith("AIRFLOW__")
    }
    return Deployment(overrides=_wanted(options), bundles=tuple(_bundle_paths(options)))


def from_local_settings(files: Files, path: str) -> Deployment:
    text = text_of(files, path)
    return Deployment(has_timeout_policy="task_policy" in text and "execution_timeout" in text)


def _wanted(options: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in options.items() if name in WANTED and text and "\0" not in text}


def _bundle_paths(options: Mapping[str, str]) -> Iterator[str]:
    """A local bundle has a path in the container, and a git bundle a folder of its repository, which may be this."""
    with suppress(ValueError, TypeError, AttributeError):  # such as a placeholder that the deployment fills in
        for bundle in json.loads(options.get(BUNDLES) or "[]"):
            arguments = bundle.get("kwargs") or {}
            yield str(arguments.get("path") or arguments.get("subdir") or "")
