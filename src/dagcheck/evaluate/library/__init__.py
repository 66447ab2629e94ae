"""The parts of the standard library that are evaluated. Importing a module here registers its functions."""

from dagcheck.evaluate.library import (  # noqa: F401
    builtin,
    collection_methods,
    documents,
    folders,
    functional,
    importing,
    iteration,
    open_files,
    pure,
    text,
)
from dagcheck.evaluate.library.registry import CONSTANTS, FUNCTIONS

__all__ = ["CONSTANTS", "FUNCTIONS"]
