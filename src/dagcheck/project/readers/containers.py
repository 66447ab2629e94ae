"""What Dockerfiles, Compose files and Helm values put into Airflow's containers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename, dirname, join, normpath
from typing import Any

from dagcheck.project.files import Files
from dagcheck.project.paths import parents
from dagcheck.project.readers.text import existing, text_of
from dagcheck.records import NamedTuple

UNSET = "\0"  # stands for a variable that has no value here, so that no path with it is taken for a real one
OFFICIAL_HOME, ASTRO_HOME = "/opt/airflow", "/usr/local/airflow"
MAX_VALUE_LENGTH = 100_000


class Container(NamedTuple):
    environment: Mapping[str, str]
    mounts: list[tuple[str, str]]  # a path of the project, and where the container has it
    folder: str  # the working directory
    installs: list[str]  # the arguments of `pip install`; a relative path is made absolute
    images: list[str]
    is_pulled: bool = False  # it runs its image as it is


def expand(text: str, variables: Mapping[str, str]) -> str:
    """`$NAME`, `${NAME}` and `${NAME:-default}`, as Docker and Compose read them."""

    def value(match: re.Match[str]) -> str:
        found = variables.get(match["bare"] or match["name"] or "")
        if match[0] == "$$" or match["how"] == "+":
            return "$" if match[0] == "$$" else expand(match["other"], variables) if found else ""
        return found or (expand(match["other"], variables) if match["how"] == "-" else UNSET)

    variable = r"\$\$|\$(?P<bare>\w+)|\$\{(?P<name>\w+)(?::?(?P<how>[-?+])(?P<other>(?:[^{}]|\{[^{}]*\})*))?\}"
    expanded = re.sub(variable, value, text)
    return expanded if len(expanded) < MAX_VALUE_LENGTH else UNSET  # each `ENV A=$A$A` doubles it


def _words(text: str) -> list[str]:
    """As a shell splits and unquotes them."""
    quoted = r""""((?:\\.|[^"\\])*)"|'([^']*)'"""
    words = (match[0] for match in re.finditer(rf"""(?:{quoted}|[^\s"'])+""", text))
    return [re.sub(quoted, lambda part: part[2] or (part[1] or "").replace('\\"', '"'), word) for word in words]


def _assignments(words: Iterable[str]) -> dict[str, str]:
    return {name: value for name, is_set, value in (word.partition("=") for word in words) if is_set}


def from_dockerfile(files: Files, path: str, home: str) -> Iterator[Container]:
    """Its stages are taken as one, since the last is built from the others."""
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)^[ \t]*#.*\n?", "", text_of(files, path)))
    is_astro = re.search(r"(?i)FROM .*astro", text) is not None
    if not is_astro and "airflow" not in text.lower():
        return
    folder = ASTRO_HOME if is_astro else OFFICIAL_HOME
    environment = {"AIRFLOW_HOME": folder, **({"PYTHONPATH": folder} if is_astro else {})}
    arguments: dict[str, str] = {}
    copies = [(".", folder)] if is_astro else []  # Astro Runtime copies the whole project in
    installs: list[str] = []
    images = []
    for instruction, rest in re.findall(r"(?im)^[ \t]*(FROM|ARG|ENV|WORKDIR|COPY|ADD|RUN)[ \t]+(\S.*)", text):
        instruction, rest = instruction.upper(), expand(rest, {**arguments, **environment})
        words = re.findall(r'"([^"]*)"', rest) if re.match(r"(--\S+\s+)*\[", rest) else _words(rest)
        plain = [word for word in words if not word.startswith("--")]
        if instruction == "FROM":
            images.append(f"FROM {rest}")
        elif instruction == "ENV" and words and "=" not in words[0]:
            environment[words[0]] = " ".join(words[1:])
        elif instruction in ("ARG", "ENV"):
            (arguments if instruction == "ARG" else environment).update(_assignments(words))
        elif instruction == "WORKDIR":
            folder = normpath(join(folder, "".join(words)))
        elif instruction == "RUN":
            for command in re.findall(r"\bpip3? +install +([^&;|]*)", rest):
                installs += (join(folder, word) if word[:1] == "." else word for word in _words(command))
        elif "--from" not in rest:
            copies += ((source, join(folder, plain[-1])) for source in plain[:-1])
    yield Container(environment, list(_copied(files, copies, dirname(path), home)), folder, installs, images)


def _copied(files: Files, copies: list[tuple[str, str]], folder: str, home: str) -> Iterator[tuple[str, str]]:
    """A Dockerfile does not name the build's context. It is the folder where most of what is copied is found."""

    def found_in(context: str) -> list[tuple[str, str]]:
        found = ((existing(files, context, source.lstrip("/")), target) for source, target in copies)
        return [(source, target) for source, target in found if source is not None]

    for source, target in max(map(found_in, (home, folder, *parents(folder))), key=len):
        is_into_folder = target.endswith(("/", "/.")) and files.kind(source) == "file"
        yield source, normpath(join(target, basename(source)) if is_into_folder else target)


def from_compose(files: Files, path: str) -> Iterator[Container]:
    text, folder = text_of(files, path), dirname(path)
    if "airflow" not in text.lower() and "scheduler" not in text:
        return
    variables = {"AIRFLOW_HOME": OFFICIAL_HOME, **_env_file(files, folder, ".env"), "PWD": "."}
    services = {
        str(name): _mapping(service) for name, service in _mapping(_mapping(_yaml(text)).get("services")).items()
    }
    # The service that parses DAG files has the last word.
    for name in sorted(services, key=lambda name: ("processor" not in name, "scheduler" not in name)):
        container = _service(files, folder, services[name], variables)
        signs = [name, *container.images, *container.environment, *(target for _, target in container.mounts)]
        if "scheduler" in name or any("airflow" in sign.lower() for sign in signs):
            yield container


def _service(files: Files, folder: str, service: dict[Any, Any], variables: Mapping[str, str]) -> Container:
    def text(value: object) -> str:
        return expand(str(value), variables) if isinstance(value, str | int | float) else ""

    environment: dict[str, str] = {}
    for file in _list(service.get("env_file")):
        environment |= _env_file(files, folder, text(_mapping(file).get("path", file)))
    environment |= {str(name): text(value) for name, value in _mapping(service.get("environment")).items()}
    environment |= _assignments(map(text, _list(service.get("environment"))))

    mounts = []
    for volume in _list(service.get("volumes")):
        long_form = _mapping(volume)
        ends = [text(long_form.get("source")), text(long_form.get("target"))] if long_form else text(volume).split(":")
        source, target, *_ = *ends, ""
        source = re.sub(f"^{UNSET}/", "./", source)  # as in ${AIRFLOW_PROJ_DIR}/dags
        is_bound = source.startswith(".") or long_form.get("type") == "bind"  # a bare name is Docker's own volume
        if is_bound and target.startswith("/") and (found := existing(files, folder, source)) is not None:
            mounts.append((found, normpath(target)))
    installs = environment.get("_PIP_ADDITIONAL_REQUIREMENTS", "").split()
    working = text(service.get("working_dir")) or environment.get("AIRFLOW_HOME", OFFICIAL_HOME)
    return Container(environment, mounts, working, installs, [text(service.get("image"))], "build" not in service)


def _env_file(files: Files, folder: str, name: str) -> dict[str, str]:
    values: dict[str, str] = {}
    if path := existing(files, folder, name):
        for key, value in re.findall(r"(?m)^(?:export +)?(\w+) *= *(.*)", text_of(files, path)):
            unquoted = quoted[2] if (quoted := re.match(r"""(["'])(.*)\1""", value)) else value.partition(" #")[0]
            values[key] = expand(unquoted.strip(), {"AIRFLOW_HOME": OFFICIAL_HOME, **values})
    return values


def from_helm_values(files: Files, path: str) -> Iterator[Container]:
    """A search, not a parse: each chart keeps the environment in a place of its own, and some files are templates."""
    text = re.sub(r"(?m)^\s*#.*", "", text_of(files, path))
    if "airflow" in text.lower():
        pairs = re.findall(r"""\b(PYTHONPATH|AIRFLOW__\w+)["']?(?:\s+value)?: *(.+)""", text)
        environment = {name: value.strip().strip("\"'") for name, value in pairs}
        yield Container(environment, [], OFFICIAL_HOME, [], [])


def _yaml(text: str) -> object:
    import yaml

    try:
        # Compose's own tags say how files are merged, and here all files count.
        plain = re.sub(r"(?<=: )!(?:reset|override)\b", "", text)
        return yaml.load(plain, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []
