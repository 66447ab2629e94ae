"""Reads the unpacked releases. A file that several of them share is read once."""

import pickle
import re
from functools import cache
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from index.lazy import OPEN
from index.modules import Reading, read_module

# Packages that DAGs have no use for. They are known to exist, and nothing is known of their contents.
SKIPPED = re.compile(
    r"airflow\.(www|api_connexion|api_fastapi|cli|migrations|ui|_vendor)\b|.*?\.example_dags\b|pendulum\.locales\b"
    r"|airflow\.providers\.fab\.(www|migrations)\b|kubernetes\.(?!client\b)\w+|kubernetes\.client\.apis?\b"
)


class Release(NamedTuple):
    distribution: str
    version: str
    requires: list
    readings: dict  # by module


class Reader:
    """Keeps its readings in a file for the next run, for as long as these scripts stay the same."""

    def __init__(self, folder):
        parts = (
            Path(__file__).with_name(f"{name}.py") for name in ["scope", "functions", "classes", "lazy", "modules"]
        )
        self.path = folder / f"readings-{sha256(b''.join(map(Path.read_bytes, parts))).hexdigest()[:12]}.pickle"
        self.readings = pickle.loads(self.path.read_bytes()) if self.path.exists() else {}
        self.releases_in = cache(self._releases_in)

    def save(self):
        self.path.write_bytes(pickle.dumps(self.readings))

    def _releases_in(self, folder):
        return [
            Release(each.name.replace("_", "-"), each.version, each.requires or [], self._read(each, folder))
            for each in distributions(path=[str(folder)])
        ]

    def _read(self, distribution, folder):
        readings = {}
        for path, digest, *_ in (line.split(",") for line in distribution.read_text("RECORD").splitlines()):
            if not re.fullmatch(r"(airflow|pendulum|kubernetes)/[\w/]+(\.py|\..*so)", path):
                continue
            module = path.partition(".")[0].removesuffix("/__init__").replace("/", ".")
            if (skipped := SKIPPED.match(module)) or path.endswith("so"):
                name = skipped[0] if skipped else module
                readings[name] = Reading({name: {"": [["exists", None], OPEN]}}, [], {})
                continue
            if (path, digest) not in self.readings:
                source = (folder / path).read_text(encoding="utf-8")
                self.readings[path, digest] = read_module(module, path.endswith("__init__.py"), source)
            readings[module] = self.readings[path, digest]
        return readings
