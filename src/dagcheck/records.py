"""`typing.NamedTuple`, without its compiling of each annotation. That would be a tenth of a short check."""

from collections import namedtuple
from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _Declaration(type):
        def __new__(cls, name, bases, body):
            fields = body.get("__annotations__", {})
            made = namedtuple(name, fields, defaults=[body[field] for field in fields if field in body])
            for member in body.keys() - fields:
                setattr(made, member, body[member])
            return made

    NamedTuple = type.__new__(_Declaration, "NamedTuple", (), {})
