"""The members of an enum."""

from __future__ import annotations

from dagcheck.evaluate.calls import apply, special
from dagcheck.evaluate.foreign import Native
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import MISSING, UNKNOWN, Class, Descriptor, Function, Instance, Outside, Value
from dagcheck.snapshot.sites import Span

# To whether a member is also an int or a string.
ENUM_BASES = {"enum.Enum": False, "enum.Flag": False, "enum.IntFlag": True, "enum.IntEnum": True, "enum.StrEnum": True}


def make_members(m: Machine, cls: Class, ancestors: set[str], span: Span) -> None:
    is_mixed = bool(ancestors & {"builtins.str", "builtins.int"}) or any(map(ENUM_BASES.get, ancestors))
    is_custom = cls.find("__new__") is not MISSING  # it may give a member any value and attributes
    members = cls.members = {}
    by_value: dict[Value, Instance] = {}
    for name, value in list(cls.data.items()):
        if type(name) is not str or name.startswith("_") or isinstance(value, (Function, Descriptor, Native, Class)):
            continue
        if type(value) is Outside and value.origin == "enum.auto()":
            value = _automatic(cls, name, ancestors)
        is_plain = type(value) in (str, int) and not is_custom
        if not (member := by_value.get(value) if is_plain else None):
            member = Instance(m.heap.now, cls, m.site(span))
            own = UNKNOWN if is_custom else value
            member.data.update(name=name, value=own, _name_=name, _value_=own)
            member.core, member.data.is_exposed = own if is_mixed else None, is_custom
            if init := special(member, "__init__"):
                apply(m, init, span, *(value if type(value) is tuple else (value,)))
            if is_plain:
                by_value[value] = member
        members[name] = cls.data[name] = member
    if "enum.StrEnum" in ancestors:
        cls.data.setdefault("__str__", Native(lambda m, call: call.get(0).core, binds=True))


def _automatic(cls: Class, name: str, ancestors: set[str]) -> Value:
    if cls.find("_generate_next_value_") is not MISSING or ancestors & {"enum.Flag", "enum.IntFlag", "builtins.str"}:
        return UNKNOWN
    if "enum.StrEnum" in ancestors:
        return name.lower()
    earlier = [member.data["value"] for member in (cls.members or {}).values()]
    # Pythons differ on whether the last or the highest is followed.
    is_clear = all(type(value) is int for value in earlier) and earlier[-1:] == sorted(earlier)[-1:]
    return (earlier[-1] + 1 if earlier else 1) if is_clear else UNKNOWN
