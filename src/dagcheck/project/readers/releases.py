"""The releases of Airflow and Python that images, cloud environments and constraints URLs name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dagcheck.project.readers.specifiers import Requirement

# Astro Runtime's major version to the Airflow 2 minor version inside it. From Airflow 3 on, the tag gives the version.
ASTRO_RUNTIMES = {4: 2, 5: 3, 6: 4, 7: 5, 8: 6, 9: 7, 10: 8, 11: 9, 12: 10, 13: 11}

# A team's own image, such as acme/airflow:2.0.1, may be numbered in any way.
_IMAGE = r"(?:\bapache/airflow|\bbitnami\w*/airflow(?:-\w+)?|/ap-airflow|puckel/docker-airflow)"
_ASTRO = r"(?:astro-runtime|(?:astro[\w./-]*/|FROM +)runtime):"
# What comes just before a release of Airflow.
_BEFORE_AIRFLOW = (
    rf"{_IMAGE}:(?:slim-)?",
    r"airflow:(?:slim-)?(?=[\d.]+-python|1\.10\.\d)",
    rf"""{_IMAGE}["']?\n(?:.*\n){{0,2}}? *tag: *["']?(?:slim-)?""",  # Helm
    r"""defaultAirflowTag: *["']?(?:slim-)?""",
    rf"(?:{_ASTRO}|/runtime:(?=3\.\d+-\d))(?=3\.)",
    r"composer-[\w.]+-airflow-",
    r"/constraints-(?=\d+[.-][\d.]+/)",
    r"(?<!min_)(?<!max_)(?<!minimum_)airflow_?version[^\w\n<>]{1,60}",  # a build argument, MWAA or Helm
    r"""variable "\w*airflow_version" \{[^}]*?default *= *\"""",
)
_AIRFLOW = rf"(?i)(?:{'|'.join(_BEFORE_AIRFLOW)})([123])(?:[.-](\d+)|(?![\d.]))"
_BEFORE_PYTHON = (r"(?:airflow|runtime):\S*-python-?", r"FROM +(?:\S+ +)?(?:\S*/)?python:", r"/constraints-[a-z-]*")
_PYTHON = rf"(?i)(?:{'|'.join(_BEFORE_PYTHON)})3\.(\d+)(?![\d.]*/)"


def named_releases(text: str) -> Iterator[Requirement]:
    text = re.sub(r"(?m)(?:^|[ \t])(?:#|//).*|^[ \t]*/\*(?s:.*?)(?:\*/|\Z)", "", text)
    if "airflow" not in text.lower() and "runtime:" not in text and "/constraints-" not in text:
        return
    for major, minor in re.findall(_AIRFLOW, text):
        yield Requirement("apache-airflow", f"=={major}.{minor}.*" if minor else f"=={major}.*")
    for runtime in re.findall(rf"{_ASTRO}(\d\d?)\.", text):
        if int(runtime) in ASTRO_RUNTIMES:
            yield Requirement("apache-airflow", f"==2.{ASTRO_RUNTIMES[int(runtime)]}.*")
    for minor in re.findall(_PYTHON, text):
        yield Requirement("python", f"==3.{minor}.*")
