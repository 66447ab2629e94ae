"""Fixes. Each is proved from a rule's evidence and the lowered form, and libcst is loaded only to carry it out.

`marks` says which findings have one, by asking `plans`. A proof reads the project's modules through `sources`.
`fixer` applies them through `rewrite`, in memory.
"""

from dagcheck.fix.marks import mark

__all__ = ["mark"]
