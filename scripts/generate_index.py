"""Rebuilds the index of Airflow, its providers, pendulum, the Kubernetes models and the standard library.

    python scripts/generate_index.py FOLDER PYTHON [PYTHON ...]

The releases are unpacked into FOLDER by uv (about 3 GB), and read without being run. Those that are there already are
kept, so delete FOLDER/latest to take in new providers. A few releases of Airflow are also installed there, with Python
3.10, and run to see which values they refuse. Name one interpreter for each Python from 3.9 to 3.14.
"""

import argparse
import gc
import re
from pathlib import Path

from index.download import AIRFLOWS, LIBRARIES, STUBS, ZONES, download
from index.lazy import OPEN
from index.loads import slow_libraries
from index.packages import Reader
from index.refusals import read_refusals
from index.stdlib import read_stdlib
from index.vocabulary import MACROS, vocabulary
from index.write import write_package
from packaging.version import Version

DATA = Path(__file__).parent.parent / "src" / "dagcheck" / "api" / "data"
PROVIDER = "apache-airflow-providers-"


def namespaces_of(readings, root, loaded):
    """Airflow may make up a module that has a file too, and a folder without `__init__.py` is a package."""
    namespaces = {}
    for module, reading in readings.items():
        for key, names in reading.namespaces.items():
            merged = namespaces.setdefault(key, {})
            merged |= {name: [*merged.get(name, ()), *entries] for name, entries in names.items()}
        if loaded.get(module):
            namespaces[module][""].append(["loads", sorted(loaded[module])])
        if module in MACROS:  # plugins add theirs
            namespaces[module][""].append(OPEN)
    for module in readings:
        while (module := module.rpartition(".")[0]).startswith(root):
            namespaces.setdefault(module, {"": [["exists", None]]})
    return {key: names for key, names in namespaces.items() if f"{key}.".replace(":", ".").startswith(f"{root}.")}


def oldest_airflow(release):
    floors = (re.match(r"apache-airflow ?\(?>=(\d+\.\d+)[^;]*$", line) for line in release.requires)
    return next((floor[1] for floor in floors if floor), "2.0")


def write_airflow(reader, folder):
    """Each release of a provider has the oldest Airflow that it allows, and the newest that came out beside it."""
    airflows, providers = [], {}
    for name in [*AIRFLOWS, "latest"]:
        releases = reader.releases_in(folder / name)
        own = {}
        for release in releases:
            own |= {} if release.distribution.startswith(PROVIDER) else release.readings
        loaded = slow_libraries(
            own | {module: each for release in releases for module, each in release.readings.items()}
        )
        if own:
            namespaces = namespaces_of(own, "airflow", loaded)
            airflows.append(([name], namespaces | vocabulary(own, namespaces, folder / name)))
        for release in releases:
            if release.distribution.startswith(PROVIDER):
                package = release.distribution.removeprefix(PROVIDER).replace("-", ".")
                namespaces = namespaces_of(release.readings, f"airflow.providers.{package}", loaded)
                row = [release.version, oldest_airflow(release), name if own else AIRFLOWS[-1]]
                providers.setdefault(package, {})[Version(release.version)] = row, namespaces
    write_package(DATA / "airflow.tsv", airflows)
    for package, releases in providers.items():
        if all(namespaces for _, namespaces in releases.values()):
            write_package(DATA / "providers" / f"{package}.tsv", [releases[each] for each in sorted(releases)])
        else:
            print(f"left out: {package}, whose modules are not where its name says")


def without_detail(key, names):
    """Only operators need more than the signature of a constructor, and nobody imports a model's imports."""
    if re.fullmatch(r"kubernetes\.client\.models\.\w+", key):
        return {name: each for name, each in names.items() if each[0][0] == "class"} | {"": [*names[""], OPEN]}
    constructors = [
        [
            kind,
            detail
            and {
                field: detail[field]
                for field in ("signature", "rest", "takes", "written", "gives", "gives_more")
                if field in detail
            },
        ]
        for kind, detail in names.get("__init__", ())
    ]
    return names | {"__init__": constructors}


def write_libraries(reader, folder):
    libraries = {}
    for requirement in LIBRARIES:
        (release,) = reader.releases_in(folder / requirement)
        namespaces = namespaces_of(release.readings, release.distribution, {})
        lean = {key: without_detail(key, names) for key, names in namespaces.items()}
        libraries.setdefault(release.distribution, []).append(([release.version], lean))
    for name, releases in libraries.items():
        write_package(DATA / f"{name}.tsv", releases)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pythons", nargs="+")
    options = parser.parse_args()
    gc.disable()  # nearly all that is made is kept
    download(options.folder)
    reader = Reader(options.folder)
    write_airflow(reader, options.folder)
    write_libraries(reader, options.folder)
    reader.save()
    pythons = read_stdlib(options.pythons, [options.folder / name for name in STUBS])
    write_package(DATA / "python.tsv", [([name], namespaces) for name, namespaces in pythons.items()])
    write_package(DATA / "refusals.tsv", list(read_refusals(options.folder)))
    zones = (options.folder / ZONES / "tzdata" / "zones").read_text(encoding="ascii").split()
    (DATA / "zones.txt").write_text("\n".join(sorted(zones)) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
