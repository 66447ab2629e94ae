"""The output formats. Each is a module with a `write` function, imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module
from typing import TextIO

from dagcheck.findings import Report
from dagcheck.report.context import Context

__all__ = ["FORMATS", "Context", "write"]

FORMATS = ("text", "concise", "json", "github", "gitlab", "sarif", "junit", "statistics")


def write(report: Report, format: str, out: TextIO, context: Context) -> None:
    """Write the report in one of `FORMATS`."""
    import_module(f"{__name__}.{format}").write(report, out, context)
