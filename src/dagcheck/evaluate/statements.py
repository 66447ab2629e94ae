"""Importing this registers the handler of every kind of node."""

from dagcheck.evaluate import control, imports  # noqa: F401
from dagcheck.evaluate.classes import definitions  # noqa: F401
