"""Code that asks which Airflow it runs on gets the target version, so that only the arm for that one is taken."""

from __future__ import annotations

import re

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.library.registry import models
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import UNKNOWN, Value
from dagcheck.project.types import Airflow

_NAMES = ("airflow.__version__", "airflow.version.version")
_FLAG = re.compile(r".*\.AIRFLOW_V_(\d+)_(\d+)_PLUS")


def version_text(airflow: Airflow) -> str | None:
    return "{}.{}.0".format(*airflow.oldest) if airflow.oldest[0] == airflow.newest[0] else None


def version_constant(origin: str, airflow: Airflow) -> str | bool | None:
    if flag := _FLAG.fullmatch(origin):
        since = int(flag[1]), int(flag[2])
        return True if airflow.oldest >= since else False if airflow.newest < since else None
    return version_text(airflow) if origin in _NAMES else None


@models("packaging.version.Version", "packaging.version.parse", "pkg_resources.parse_version")
@models("distutils.version.LooseVersion", "distutils.version.StrictVersion", "semver.VersionInfo.parse")
def parsed_version(m: Machine, call: Call) -> Value:
    text = call.get(0, "version")
    if type(text) is not str or not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){0,2}", text):
        return UNKNOWN
    major, minor, micro = release = (*map(int, text.split(".")), 0, 0)[:3]
    parts = {"major": major, "minor": minor, "micro": micro, "release": release, "base_version": text}
    return m.new_object(call.span, parts, release)
