"""Keep credentials out of the values that are shown. A masked value has the shape of the original."""

from __future__ import annotations

import re
from functools import lru_cache

from dagcheck.catalogue.secrets import literal_secret
from dagcheck.snapshot.values import External, Map, Object, OneOf, Seq, Text, Val

STARS = "********"
MIN_LENGTH = 6  # of a credential that is looked for inside other text
# `--password x`, `TOKEN=x`, `"api_key": "x"` and `Authorization: Bearer x`, in a command, a query or a document.
_NAMED = re.compile(
    r"""(?ix) (?<![\w-]) (?=
        (?P<name> -[\w-]+ (?=\ ) | [\w-]+ (?= \\?["']?\ ?[=:] | \ ') )
        \\?["']? (?: \ ?[=:]\ ? | \ + ) (?: \\? (?P<quote>["']) )?
        (?P<value> (?(quote) (?:(?!\\?(?P=quote)).){1,4096} | (?:(?:bearer|basic|token)\ )? [^\s"'&;,\\]{1,4096} ) )
    )"""
)
_URL = re.compile(r"://\S+")
_WEBHOOK = re.compile(r"(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)[\w/-]+|(?<=/webhookb2/)\S+")


def masked(value: Val, name: str, found: frozenset[str]) -> Val:
    """`name` is that of the argument or key that holds the value, and `found` the credentials seen in the code."""
    match value:
        case str():
            secret = _secret(name, value)
            return masked_text(value.replace(secret, STARS) if secret else value, found)
        case Text(parts):
            return Text(tuple(masked(part, name, found) for part in parts))
        case OneOf(options):
            return OneOf(tuple(masked(option, name, found) for option in options))
        case Seq(items=items):
            return value._replace(items=_masked_items(items, name, found))
        case Map():
            return _masked_map(value, name, found)
        case External(origin, args, kwargs):
            # The default in `getenv("DB_PASSWORD", "x")` or `password=Param("x")` is the value itself.
            holder = args[0] if len(args) > 1 and isinstance(args[0], str) and _is_name(args[0]) else name
            first = tuple(masked(each, name if holder is name else "", found) for each in args[:1])
            rest = tuple(masked(each, holder, found) for each in args[1:])
            return External(origin, first + rest, _masked_map(kwargs, holder, found))
        case Object(class_name, attributes):
            return Object(class_name, _masked_map(attributes, name, found))
    return value


@lru_cache(maxsize=4096)
def masked_text(text: str, found: frozenset[str] = frozenset()) -> str:
    if text in found:
        return STARS
    secrets = {secret for secret in found if len(secret) >= MIN_LENGTH and secret in text}
    spans = [match.span() for match in _WEBHOOK.finditer(text)]
    candidates = [(match["name"], match["value"], match.start("value")) for match in _NAMED.finditer(text)]
    for name, value, start in [*candidates, *(("", url[0], url.start()) for url in _URL.finditer(text))]:
        if secret := _secret(name, value):
            offset = start + (value.rindex(secret) if name else value.index(f":{secret}@") + 1)
            spans.append((offset, offset + len(secret)))
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces += [text[done:start], STARS] if start >= done else []
        done = max(done, end)
    text = "".join([*pieces, text[done:]])
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, STARS)
    return text


def _secret(name: str, value: str) -> str | None:
    return literal_secret(name.lstrip("-").replace("-", "_"), value)


def _is_name(text: str) -> bool:
    return _secret(text, "a value") is not None


def _masked_items(items: tuple[Val, ...], name: str, found: frozenset[str]) -> tuple[Val, ...]:
    """An item after `--password` is named by it."""
    names = [item if isinstance(item, str) and item.startswith("-") else name for item in items]
    return tuple(masked(item, before, found) for item, before in zip(items, [name, *names], strict=False))


def _masked_map(entries: Map, name: str, found: frozenset[str]) -> Map:
    """Kubernetes and ECS write an environment variable as a `name` and a `value`."""
    label = entries.values.get("name", entries.values.get("Name"))
    holder = label if isinstance(label, str) else name
    names = {"value": holder, "Value": holder, "default": name}
    values = {key: masked(value, names.get(str(key), str(key)), found) for key, value in entries.values.items()}
    return entries._replace(values=values)
