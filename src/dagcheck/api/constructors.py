"""What a class takes, through all the constructors that hand their keywords on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache
from types import MappingProxyType
from typing import Any

from dagcheck.api.memo import Memo
from dagcheck.api.names import Bases, Names
from dagcheck.records import NamedTuple
from dagcheck.signatures import Signature


class Constructor(NamedTuple):
    accepted: frozenset[str] = frozenset()  # the keywords of any release that fits
    required: frozenset[str] = frozenset()  # by every one
    takes_any: bool = False  # it may swallow keywords beyond those
    defaults: Mapping[str, object] = MappingProxyType({})  # scalars and timedeltas, where the releases agree
    used: frozenset[str] = frozenset()  # the parameters with which it does more than store them under their name
    signatures: tuple[Signature, ...] = ()  # of the nearest constructor, one for each release; none if unknown
    has_fields: bool = False  # attrs or dataclasses may have written it

    def then(self, parent: Constructor, given: frozenset[str] | None = frozenset()) -> Constructor:
        """This one, if it hands the other keywords to `parent` with those `given` by itself. None may be any."""
        inherited = parent.required - given - self.accepted if given is not None else frozenset()
        return self._replace(
            accepted=self.accepted | parent.accepted,
            required=self.required | inherited,
            takes_any=self.takes_any or parent.takes_any,
            defaults={**_without(parent.defaults, self.accepted | (given or frozenset())), **self.defaults},
            used=self.used | parent.used,
            has_fields=self.has_fields or parent.has_fields,
        )


UNKNOWN_CONSTRUCTOR = Constructor(takes_any=True, has_fields=True)


@cache
def signature_of(text: str) -> Signature:
    """From the index's spelling, such as `a / b c= *args d= **kwargs`."""
    positional: list[str] = []
    keywords: list[str] = []
    required: list[str] = []
    star = double_star = None
    for word in text.split():
        if word == "/":
            keywords.clear()
        elif word.startswith("**"):
            double_star = word[2:]
        elif word.startswith("*"):
            star = word[1:]
        else:
            keywords.append(name := word.rstrip("="))
            positional += [name] if star is None else []
            required += [name] if name == word else []
    return Signature(tuple(positional), tuple(keywords), tuple(required), star or None, double_star)


def either(options: Sequence[Constructor]) -> Constructor:
    """What holds whichever of these it is."""
    first, *others = options
    if not others:
        return first
    signatures = dict.fromkeys(signature for each in options for signature in each.signatures)
    defaults = first.defaults
    for other in others:
        defaults = {name: value for name, value in defaults.items() if other.defaults.get(name, ...) == value}
    return Constructor(
        accepted=first.accepted.union(*(each.accepted for each in others)),
        required=first.required.intersection(*(each.required for each in others)),
        takes_any=any(each.takes_any for each in options),
        defaults=defaults,
        used=first.used.union(*(each.used for each in others)),
        signatures=tuple(signatures) if all(each.signatures for each in options) else (),
        has_fields=any(each.has_fields for each in options),
    )


class Constructors:
    def __init__(self, names: Names) -> None:
        self.names = names
        # None for a class that has no constructor, and no base with one.
        self.of: Memo[str, Constructor | None] = Memo(self._of, None)

    def _of(self, key: str) -> Constructor | None:
        package, entries = self.names.packages.holding(key), self.names.entries(key, "__init__")
        needs_parent = any(each.kind == "init" and _goes_on(each.detail) for each in entries)
        has_gaps = bool(self.names.lacking(key, entries))
        parent = self._inherited(key) if needs_parent or has_gaps else None
        options = [_own(each.detail, parent) if each.kind == "init" else UNKNOWN_CONSTRUCTOR for each in entries]
        if has_gaps and (parent or options):
            options.append(parent or Constructor())
        if options and not (package and package.is_indexed):
            return either(options)._replace(required=frozenset(), takes_any=True, signatures=())
        return either(options) if options else None

    def _inherited(self, key: str) -> Constructor | None:
        variants = [self._through(bases) for bases in self.names.bases(self.names.entries(key))]
        return either([each or Constructor() for each in variants]) if any(variants) else None

    def _through(self, bases: Bases) -> Constructor | None:
        """A mixin hands on to the next base, so what any of them takes is accepted."""
        result = None
        for base in bases:
            options = [self.of(each.detail) if each.kind == "class" else UNKNOWN_CONSTRUCTOR for each in base]
            if found := list(filter(None, options)):
                result = result.then(either(found), None)._replace(signatures=()) if result else either(found)
        return result


def _goes_on(detail: dict[str, Any]) -> bool:
    return "written" in detail or detail.get("rest") in ("forwarded", "kept")


def _own(detail: dict[str, Any], parent: Constructor | None) -> Constructor:
    signature, rest = signature_of(detail["signature"]).without_receiver(), detail.get("rest")
    own = Constructor(
        accepted=frozenset(signature.keywords).union(detail.get("takes", ())),
        required=frozenset(signature.required),
        takes_any=rest == "kept",
        defaults={name: _value(each) for name, each in (detail.get("sets", {}) | detail.get("defaults", {})).items()},
        used=frozenset(detail.get("uses", ())).union(detail.get("takes", ())),
        signatures=(signature,),
        has_fields="written" in detail,
    )
    if own.has_fields and parent and parent.has_fields:  # its parent's come first, in an order that is not known
        return own.then(parent)._replace(signatures=())
    if parent is None or rest not in ("forwarded", "kept"):
        return own
    return own.then(parent, None if "gives_more" in detail or rest == "kept" else frozenset(detail.get("gives", ())))


def _value(stored: object) -> object:
    return timedelta(**stored) if isinstance(stored, dict) else stored


def _without(values: Mapping[str, object], names: frozenset[str]) -> dict[str, object]:
    return {name: value for name, value in values.items() if name not in names}
