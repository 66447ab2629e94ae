"""A profile in the file format of the speedscope viewer, with one flame graph for each DAG file."""

from __future__ import annotations

import json
from typing import TextIO

from dagcheck import __version__
from dagcheck.profile.render.flames import stacks
from dagcheck.profile.results import Profile
from dagcheck.records import NamedTuple
from dagcheck.report.context import Context


class _Frame(NamedTuple):
    name: str
    file: str
    line: int


def write(profile: Profile, out: TextIO, context: Context) -> None:
    numbers: dict[_Frame, int] = {}
    graphs = []
    for timing in profile.timings:
        weighted = list(stacks(timing.parse["calls"])) if timing.parse["calls"] else []
        samples = [
            [numbers.setdefault(_Frame(call["name"], call["path"], call["line"]), len(numbers)) for call in each.stack]
            for each in weighted
        ]
        weights = [each.seconds for each in weighted]
        graphs.append(
            {
                "type": "sampled",
                "name": context.path(timing.path) + ("" if timing.is_ok else " (did not finish)"),
                "unit": "seconds",
                "startValue": 0,
                "endValue": sum(weights),
                "samples": samples,
                "weights": weights,
            }
        )
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": "DAG parse times",
        "exporter": f"dagcheck@{__version__}",
        "shared": {"frames": [frame._asdict() if frame.file else {"name": frame.name} for frame in numbers]},
        "profiles": graphs,
    }
    out.write(json.dumps(document) + "\n")
