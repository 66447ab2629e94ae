"""Telling a slip of the fingers from another word, and matching a word of which only pieces are known."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def edits(one: str, other: str, most: int) -> int:
    """How many letters must be added, dropped, changed or swapped. Any count past `most` is given as `most + 1`."""
    # Each edit changes the length by at most one, and brings in at most one letter.
    if abs(len(one) - len(other)) > most or len(set(one).difference(other)) > most:
        return most + 1
    same = next((index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return abs(len(one) - len(other))
    if not most:
        return 1
    one, other = one[same:], other[same:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return 1 + min(edits(*rest, most - 1) for rest in rests)


def near_miss(name: str, choices: Iterable[str]) -> str | None:
    """The choice that a name is most likely a slip for. The longer the word, the more slips are allowed."""
    scored = []
    for choice in choices:
        most = 2 if len(choice) >= 7 else 1 if len(choice) >= 4 else 0
        if choice != name and (count := edits(name.lower(), choice.lower(), most)) <= most:
            scored.append((count, choice))
    return min(scored)[1] if scored else None


def fits(name: str, pieces: Sequence[str]) -> bool:
    """Whether the name is these pieces in order, with anything between them."""
    if len(pieces) == 1:
        return name == pieces[0]
    first, *middle, last = pieces
    position = len(first)
    for piece in middle:
        if (position := name.find(piece, position)) < 0:
            return False
        position += len(piece)
    return name.startswith(first) and name[position:].endswith(last)
