"""Checking a whole project: the cache, the processes, the routes, and the merging of each file's findings."""

from dagcheck.analysis.analyser import Analyser
from dagcheck.analysis.selection import select

BASELINE_NAME = ".dagcheck-baseline.jsonl"

__all__ = ["BASELINE_NAME", "Analyser", "select"]
