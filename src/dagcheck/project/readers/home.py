"""Reading every source in one folder into a `Deployment`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename, join, normpath

from dagcheck.project.deployment import Deployment, combined
from dagcheck.project.files import Files
from dagcheck.project.paths import mounted_at
from dagcheck.project.readers import config, containers
from dagcheck.project.readers.containers import UNSET, Container
from dagcheck.project.readers.manifests import Manifest
from dagcheck.project.readers.releases import named_releases
from dagcheck.project.readers.specifiers import allowed_releases, from_pip, is_exact, one_specifier
from dagcheck.project.readers.text import text_of
from dagcheck.project.sources import Source
from dagcheck.project.types import Version
from dagcheck.project.version import MAJOR_RELEASES, NEWEST, OLDEST

AIRFLOW_RELEASES = [
    (1, 10),
    *((major, minor) for major, (_, last) in MAJOR_RELEASES.items() for minor in range(last[1] + 1)),
]
# Beside the providers, the libraries whose releases rules know.
WATCHED = ("pendulum", "kubernetes", "astronomer-cosmos", "dag-factory", "gusty")
PYTHON_RELEASES = [(3, minor) for minor in range(7, 15)]


def read_home(files: Files, home: str, sources: Sequence[Source]) -> Deployment:
    cfgs = [path for path, format, _ in sources if format == "airflow" and not path.endswith(".py")]
    parts = [config.from_airflow_cfgs(files, cfgs)]
    own_names = set()
    deployed: set[str] = set()  # the distributions that are not only for development
    for source in sorted(sources, key=lambda source: (not source.is_close, _is_for_tools(source))):
        manifest = Manifest(files)
        parts += _read(files, home, source, manifest)
        installed = _installed(manifest, source)
        if _is_for_tools(source):
            installed = installed._replace(pins={k: pin for k, pin in installed.pins.items() if k not in deployed})
        else:
            deployed.update(installed.names)
        parts.append(installed)
        own_names.update(manifest.own_names)
    whole = combined(parts)
    exact = combined(Deployment(pins={name: pin for name, pin in part.pins.items() if is_exact(pin)}) for part in parts)
    return whole._replace(
        pins={**whole.pins, **exact.pins}, names=tuple(name for name in whole.names if name not in own_names)
    )


def _is_for_tools(source: Source) -> bool:
    words = re.split(r"[_.-]", basename(source.path).lower())
    return source.format == "requirements" and not {"ci", "dev", "docs", "lint", "test", "tests"}.isdisjoint(words)


def _read(files: Files, home: str, source: Source, manifest: Manifest) -> Iterator[Deployment]:
    """What the file says of Airflow's configuration and containers. What it installs goes into the manifest."""
    path = source.path
    found: Iterator[Container] = iter(())
    match source.format:
        case "airflow" if path.endswith(".py"):
            yield config.from_local_settings(files, path)
        case "lock":
            manifest.read_lock(path)
        case "requirements":
            manifest.read_requirements(path)
        case "package":
            manifest.read_package(path)
        case "conda":
            manifest.read_conda(path)
        case "python":
            for release in re.findall(r"(?m)^3\.\d+", text_of(files, path)):
                manifest.requirements += from_pip(f"python=={release}.*")
        case "dockerfile":
            found = containers.from_dockerfile(files, path, home)
        case "compose":
            found = containers.from_compose(files, path)
        case "cloud":
            yield config.from_cloud(files, path)
            found = containers.from_helm_values(files, path)
    images = []
    for container in found:
        images += container.images
        if container.is_pulled and any(named_releases("\n".join(container.images))):
            yield Deployment(pulling=(path,))
        yield from _deployed(container, manifest)
    if source.format not in ("airflow", "lock") and basename(path) != "tox.ini":
        # An image's tag, with its variables filled in, is surer than what else the file says.
        text = text_of(files, path)
        if source.format == "requirements":  # with hashes it is long, and only a URL is left to find
            text = "\n".join(line for line in text.splitlines() if "/constraints-" in line)
        in_images = list(named_releases("\n".join(images)))
        names = {requirement.name for requirement in in_images}
        manifest.requirements += in_images
        manifest.requirements += (found for found in named_releases(text) if found.name not in names)


def _deployed(container: Container, manifest: Manifest) -> Iterator[Deployment]:
    for word in container.installs:
        if word.startswith("/"):
            manifest.install(next(mounted_at(container.mounts, normpath(word.partition("[")[0])), None))
        elif not word.endswith((".txt", ".whl")):
            manifest.requirements += from_pip(word)

    def paths(variable: str) -> tuple[str, ...]:
        entries = container.environment.get(variable, "").split(":")
        return tuple(normpath(join(container.folder, entry)) for entry in entries if entry and UNSET not in entry)

    yield config.from_environment(container.environment)
    yield Deployment(
        airflow_homes=paths("AIRFLOW_HOME"), python_path=paths("PYTHONPATH"), mounts=tuple(container.mounts)
    )


def _installed(manifest: Manifest, source: Source) -> Deployment:
    specifiers = defaultdict(list)
    for name, specifier in manifest.requirements:
        specifiers["apache-airflow" if name == "apache-airflow-core" else name].append(specifier)
    python = _span(list(allowed_releases(specifiers.pop("python", ()), PYTHON_RELEASES)))
    # A range that reaches back before the releases we know most likely runs on one that we do.
    ranges = allowed_releases(specifiers.get("apache-airflow", ()), AIRFLOW_RELEASES)
    clamped = ((max(oldest, OLDEST) if newest >= OLDEST else oldest, newest) for oldest, newest in ranges)
    span = _span([each for each in clamped if each != (OLDEST, NEWEST) and each[0][0] <= NEWEST[0]])
    airflow = {source.path: span} if span else {}
    if not source.is_close:
        return Deployment(distant_airflow=airflow, names=tuple(specifiers), roots=tuple(manifest.roots))
    watched = (name for name in specifiers if name.startswith("apache-airflow-providers-") or name in WATCHED)
    return Deployment(
        airflow=airflow,
        python=(python,) if python else (),
        pins={name: pin for name in watched if (pin := one_specifier(specifiers[name]))},
        names=tuple(specifiers),
        roots=tuple(manifest.roots),
        packages=manifest.packages,
    )


def _span(ranges: list[tuple[Version, Version]]) -> tuple[Version, Version] | None:
    """One file may name several releases, as for two environments. A range around an exact one adds nothing."""
    exact = [oldest for oldest, newest in ranges if oldest == newest]
    ranges = [(low, high) for low, high in ranges if low == high or not any(low <= each <= high for each in exact)]
    return (min(oldest for oldest, _ in ranges), max(newest for _, newest in ranges)) if ranges else None
