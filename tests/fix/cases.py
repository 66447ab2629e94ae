"""The projects in `cases/`. Each is written as a diff, from the code before its fixes to the code after them.

A heading gives the safety of the fixes, and may add `airflow=X.Y` (the target release), `repairs` (the code does not
load before) or `sets=...` (the DAG settings that change on purpose).
"""

import re
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    name: str
    options: dict
    before: dict
    after: dict

    @property
    def flags(self):
        return ["--airflow-version", self.options["airflow"]] if "airflow" in self.options else []


def _side(files, other_sign):
    lines = {path: [line[1:] for line in diff.split("\n") if line[:1] != other_sign] for path, diff in files}
    return {path: "\n".join(kept).rstrip("\n").encode() + b"\n" for path, kept in lines.items()}


def _read(path):
    for heading, body in re.findall(r"(?ms)^=== (.*?)\n(.*?)(?=^=== |\Z)", path.read_text()):
        name, _, options = heading.rpartition(": ")
        files = re.findall(r"(?ms)^--- (.*?)\n(.*?)(?=^--- |\Z)", body)
        options = dict(option.partition("=")[::2] for option in options.split(", "))
        yield Case(name, options, _side(files, "+"), _side(files, "-"))


CASES = [case for path in sorted(Path(__file__).with_name("cases").iterdir()) for case in _read(path)]
