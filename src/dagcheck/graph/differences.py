"""Where two values differ, and whether they surely do. What is unknown on either side is never a sure difference."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone

from dagcheck.graph.notation import SIGNS, short_name
from dagcheck.records import NamedTuple
from dagcheck.snapshot.values import Absent, External, Func, Key, Map, Object, OneOf, Seq, Text, Unknown, Val, options
from dagcheck.spelling import fits


class Step(NamedTuple):
    """From a value to one inside it."""

    key: Key
    is_attribute: bool = False  # or a keyword of a call


class Difference(NamedTuple):
    path: tuple[Step, ...]
    is_sure: bool


_SURE, _UNSURE = (Difference((), True),), (Difference((), False),)


class Differ:
    """What many tasks share is compared once."""

    def __init__(self) -> None:
        self._done: dict[tuple[int, int], tuple[Val, Val, Sequence[Difference]]] = {}

    def __call__(self, old: Val, new: Val) -> Sequence[Difference]:
        if not isinstance(old, tuple) and not isinstance(new, tuple):
            return () if _is_same_constant(old, new) else _SURE
        if (key := (id(old), id(new))) not in self._done:
            self._done[key] = old, new, self._compare(old, new)  # kept, so that their ids are not used again
        return self._done[key][2]

    def _compare(self, old: Val, new: Val) -> Sequence[Difference]:
        match old, new:
            case _ if type(old) is type(new) and old == new:
                return ()
            case (OneOf(), _) | (_, OneOf()):
                return self._unordered(options(old), options(new))
            case Unknown(), Unknown():
                return () if old.source == new.source else _UNSURE
            case (Unknown(), _) | (_, Unknown()):
                return _UNSURE
            case (Absent(), Absent()) | (Absent(), None) | (None, Absent()):
                return ()
            case (Absent(), _) | (_, Absent()):
                return _SURE
            case Text(), Text():
                return self._texts(old, new)
            case (Text() as text, str() as known) | (str() as known, Text() as text):
                return _UNSURE if may_match(text, known) else _SURE
            case Seq(), Seq():
                return self._sequences(old, new)
            case Map(), Map():
                return list(self._entries(old, new, is_attribute=False))
            case Func(), Func():
                return () if old.name == new.name else _SURE
            case Object(), Object():
                is_alike = old.class_name == new.class_name
                return list(self._entries(old.attributes, new.attributes, is_attribute=True)) if is_alike else _SURE
            case External(), External() if _name(old) == _name(new):
                return self._calls(old, new)
        return _UNSURE if _is_opaque(old) or _is_opaque(new) else _SURE

    def _texts(self, old: Text, new: Text) -> Sequence[Difference]:
        (old_pieces, old_holes), (new_pieces, new_holes) = _split(old), _split(new)
        holes = self._ordered(old_holes, new_holes)
        if old_pieces == new_pieces:
            return holes
        starts, ends = (
            sorted((old_pieces[0], new_pieces[0]), key=len),
            sorted((old_pieces[-1], new_pieces[-1]), key=len),
        )
        if not starts[1].startswith(starts[0]) or not ends[1].endswith(ends[0]):
            return _SURE
        # A piece that only grew or shrank may have moved into a hole.
        is_rewritten = not holes and any(a not in b and b not in a for a, b in zip(old_pieces, new_pieces, strict=True))
        return _SURE if is_rewritten else _UNSURE

    def _sequences(self, old: Seq, new: Seq) -> Sequence[Difference]:
        if old.is_loose or new.is_loose:
            return _UNSURE if old.is_loose != new.is_loose or self._unordered(old.items, new.items) else ()
        if any(each.kind == "set" or each.is_shuffled for each in (old, new)):
            return self._unordered(old.items, new.items)
        if len(old.items) == len(new.items) and any(isinstance(item, (Map, Object, External)) for item in old.items):
            pairs = enumerate(zip(old.items, new.items, strict=True))
            return [each for index, pair in pairs for each in _below(Step(index), self(*pair))]
        return self._ordered(old.items, new.items)

    def _ordered(self, old: Sequence[Val], new: Sequence[Val]) -> Sequence[Difference]:
        return (
            _SURE
            if len(old) != len(new)
            else _whole([each for pair in zip(old, new, strict=True) for each in self(*pair)])
        )

    def _unordered(self, old: Sequence[Val], new: Sequence[Val]) -> Sequence[Difference]:
        """Sure if one side has an item that surely differs from all those of the other."""
        found: list[Difference] = []
        for items, others in (old, new), (new, old):
            texts = {other for other in others if isinstance(other, str)}
            rest = [other for other in others if not isinstance(other, str)]
            for item in items:
                if isinstance(item, str) and item in texts:
                    continue
                verdicts = [_whole(self(item, other)) for other in (rest if isinstance(item, str) else others)]
                if all(verdicts):
                    found += _UNSURE if _UNSURE in verdicts else _SURE
        return _whole(found)

    def _entries(self, old: Map, new: Map, is_attribute: bool) -> Iterator[Difference]:
        for key in {**old.values, **new.values}:
            yield from _below(Step(key, is_attribute), self(_entry(old, key), _entry(new, key)))
        if old.is_open != new.is_open:
            yield from _UNSURE

    def _calls(self, old: External, new: External) -> Sequence[Difference]:
        if len(old.args) != len(new.args) and (
            old.kwargs.values or new.kwargs.values or old.kwargs.is_open or new.kwargs.is_open
        ):
            return _UNSURE  # an argument may now be given by its name
        return self._ordered(old.args, new.args) or list(self._entries(old.kwargs, new.kwargs, is_attribute=True))


def at(value: Val, path: Sequence[Step]) -> Val:
    """The part that a difference is about."""
    for step in path:
        match value:
            case Seq(items=items) if isinstance(step.key, int):
                value = items[step.key]
            case (Map() as entries) | Object(attributes=entries) | External(kwargs=entries):
                value = _entry(entries, step.key)
    return value


def may_match(pattern: Text, text: str) -> bool:
    return fits(text, _split(pattern)[0])


def _is_same_constant(old: Val, new: Val) -> bool:
    return old == new or _as_airflow_reads(old) == _as_airflow_reads(new) or (old != old and new != new)


def _as_airflow_reads(value: Val) -> Val:
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(tzinfo=timezone.utc)
    return value.total_seconds() if isinstance(value, timedelta) else value


def _split(text: Text) -> tuple[list[str], list[Val]]:
    """The known pieces, and the holes between them."""
    pieces = [""]
    holes: list[Val] = []
    for part in text.parts:
        if isinstance(part, str):
            pieces[-1] += part
        else:
            pieces.append("")
            holes.append(part)
    return pieces, holes


def _entry(entries: Map, key: Key) -> Val:
    return entries.values.get(key, Unknown() if entries.is_open else Absent())


def _below(step: Step, differences: Sequence[Difference]) -> Iterator[Difference]:
    return (Difference((step, *path), is_sure) for path, is_sure in differences)


def _whole(differences: Sequence[Difference]) -> Sequence[Difference]:
    return () if not differences else _SURE if any(each.is_sure for each in differences) else _UNSURE


def _name(value: External) -> str:
    """Airflow 3 renamed datasets to assets, and both have moved between modules."""
    name = short_name(value.origin).replace("Dataset", "Asset")
    return f"airflow.{name.rpartition('.')[2]}" if name.startswith("airflow.") and "(" not in name else name


def _is_opaque(value: Val) -> bool:
    """A library's function may return anything, and a member of an enumeration may equal a constant."""
    if isinstance(value, External):
        is_instance = value.origin.endswith("()") and short_name(value.origin)[:1].isupper()
        return not (is_instance or value.origin in SIGNS)
    return isinstance(value, Object) and "." in value.class_name
