"""Unpacks the releases that the index covers. Nothing of them is run, and their dependencies are not fetched."""

import re
import subprocess
from importlib.metadata import distributions

import tomllib

# The first and the last patch release of each minor one. The four oldest spare older projects from false errors.
AIRFLOWS = [
    "2.0.2", "2.1.4", "2.2.5", "2.3.4", "2.4.0", "2.4.3", "2.5.0", "2.5.3", "2.6.0", "2.6.3", "2.7.0", "2.7.3",
    "2.8.0", "2.8.4", "2.9.0", "2.9.3", "2.10.0", "2.10.5", "2.11.0", "2.11.2", "3.0.0", "3.0.6", "3.1.0", "3.1.8",
    "3.2.0", "3.2.2", "3.3.0", "3.3.2", "3.4.1",
]  # fmt: skip
LIBRARIES = [
    "pendulum==2.1.2", "pendulum==3.0.0", "pendulum", "kubernetes==11.0.0", "kubernetes==23.6.0", "kubernetes==30.1.0",
    "kubernetes",
]  # fmt: skip
# For their stubs of the standard library on every platform. The first goes back to Python 3.7.
STUBS = ["mypy==1.0.1", "mypy"]
ZONES = "tzdata"
PROVIDER = re.compile(r"apache-airflow-providers-[a-z0-9-]*[a-z0-9]")


def download(folder):
    """One folder for each Airflow, with the newest providers on the day of its release, and one with the latest."""
    providers = set()
    for release in AIRFLOWS:
        target = folder / release
        if not target.exists():
            unpack_airflow(release, target)
        providers |= providers_named_in(target)
    if not (folder / "latest").exists():
        unpack_released(providers, folder / "latest")
    for requirement in [*LIBRARIES, *STUBS, ZONES]:
        # The last Python and platform for which pendulum 2 has a wheel.
        old = ["--python-version=3.9", "--python-platform=x86_64-manylinux2014"] if "==2.1.2" in requirement else []
        unpack([requirement], folder / requirement, *old).check_returncode()


def unpack_airflow(release, target):
    by_then = f"--exclude-newer={day_of(release)}"
    unpack([f"apache-airflow=={release}"], target).check_returncode()
    if not release.startswith("2."):
        unpack([f"apache-airflow-core=={release}"], target).check_returncode()
        unpack(requirements_in(target, r"apache-airflow-task-sdk[^;]*"), target, by_then).check_returncode()
    unpack_released(providers_named_in(target), target, by_then)


def day_of(release):
    command = ["uv", "pip", "compile", "--quiet", "--no-deps", "--format=pylock.toml", "-"]
    lock = subprocess.check_output(command, input=f"apache-airflow=={release}", text=True)
    return tomllib.loads(lock)["packages"][0]["wheels"][0]["upload-time"].date()


def providers_named_in(target):
    return requirements_in(target, PROVIDER)


def requirements_in(target, pattern):
    """Of Airflow itself, whose extras name every provider."""
    own = [each for each in distributions(path=[str(target)]) if each.name in ("apache-airflow", "apache-airflow-core")]
    return {match[0] for each in own for line in each.requires if (match := re.match(pattern, line))}


def unpack_released(providers, target, *options):
    """Airflow may name a provider before its first release. uv then says which, and it is left out."""
    while (result := unpack(providers, target, *options)).returncode:
        unreleased = providers & set(PROVIDER.findall(result.stderr))
        if "No solution found" not in result.stderr or not unreleased:
            raise RuntimeError(result.stderr)
        print(f"{target.name}: no release of {', '.join(unreleased)}")
        providers = providers - unreleased


def unpack(requirements, target, *options):
    command = ["uv", "pip", "install", "--no-deps", "--only-binary=:all:", f"--target={target}", *options]
    return subprocess.run([*command, *sorted(requirements)], capture_output=True, text=True)
