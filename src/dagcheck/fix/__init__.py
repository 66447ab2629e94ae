"""Fixes. Each is proved from a rule's evidence and the lowered form, and libcst is loaded only to carry it out.

`marks` says which findings have one, asking `plans` about their own file and `borrowing` about all the others.
`fixer` applies them through `rewrite`, in memory.
"""

from dagcheck.fix.marks import mark

__all__ = ["mark"]
