"""Write a Mermaid flowchart. Nodes get ids of our own, and a label is text whatever it holds."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence

from dagcheck.records import NamedTuple
from dagcheck.report.wording import printable

# Mermaid's defaults, past which GitHub shows an error in place of the diagram.
MAX_EDGES = 500
MAX_CHARACTERS = 50_000

SHAPES = {"task": "[{}]", "mapped": "[[{}]]", "sensor": "{{{{{}}}}}", "dag": "([{}])", "asset": "[({})]"}
STYLES = {
    "unsure": "stroke-dasharray:4 3",
    "added": "fill:#dafbe1,stroke:#1a7f37,color:#1f2328",
    "removed": "fill:#ffebe9,stroke:#cf222e,color:#1f2328,stroke-dasharray:4 3",
    "changed": "fill:#fff8c5,stroke:#9a6700,color:#1f2328",
}
ARROWS = {"": "-->", "link": "-.->", "unsure": "-.->", "added": "==>", "removed": "-.->"}
ARROW_STYLES = {"added": "stroke:#1a7f37", "removed": "stroke:#cf222e"}
# Labels are read as Markdown and HTML, and `direction TB` is obeyed anywhere in a line.
_UNSAFE = re.compile(r"[^\w .,/()?-]|(?<![^\W_])[_.-]|[_.)](?![^\W_]|$)|_$|(?<=www)\.|(?<=direction) |^ | $")

# Formulas, icons and line breaks are looked for even after escapes are undone. A space of no width hides them.
_BEFORE_A_COMMAND = re.compile(r"\$(?=\$)|:(?=fa-)|\\(?=n)")


class Box(NamedTuple):
    key: Hashable
    label: str


class Chart:
    """Keys are the caller's names for nodes and boxes."""

    def __init__(self) -> None:
        self._ids: dict[Hashable, str] = {}
        self._nodes: dict[Hashable, list[str]] = {None: []}  # by the box that they are in
        self._boxes: dict[Hashable, list[Box]] = {None: []}
        self._styled: dict[str, list[str]] = {}
        self._edges: dict[tuple[str, str, str], str] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._ids

    def node(self, key: Hashable, lines: Sequence[str], shape: str, boxes: Sequence[Box] = (), style: str = "") -> None:
        """`boxes` are those around it, outermost first."""
        if key in self._ids:
            return
        outer = None
        for box in boxes:
            if box.key not in self._nodes:
                self._nodes[box.key], self._boxes[box.key] = [], []
                self._boxes[outer].append(box)
                self._ids[box.key] = f"g{len(self._ids)}"
            outer = box.key
        name = self._ids[key] = f"n{len(self._ids)}"
        self._nodes[outer].append(name + SHAPES[shape].format(_label(*lines)))
        if style:
            self._styled.setdefault(style, []).append(name)

    def edge(self, start: Hashable, end: Hashable, style: str = "", label: str = "") -> None:
        self._edges.setdefault((self._ids[start], self._ids[end], label), style)

    def fits(self) -> bool:
        # JavaScript counts in UTF-16.
        return len(self._edges) < MAX_EDGES and len(str(self).encode("utf-16-le")) // 2 <= MAX_CHARACTERS

    def __str__(self) -> str:
        lines = list(self._inside(None))
        for (start, end, label), style in self._edges.items():
            lines.append(f"{start} {ARROWS[style]}{f'|{_label(label)}|' if label else ''} {end}")
        for style, css in ARROW_STYLES.items():
            if numbers := [str(number) for number, each in enumerate(self._edges.values()) if each == style]:
                lines.append(f"linkStyle {','.join(numbers)} {css}")
        for style, names in self._styled.items():
            lines += [f"classDef {style} {STYLES[style]}", f"class {','.join(names)} {style}"]
        return "\n  ".join(["flowchart LR", *lines]) + "\n"

    def _inside(self, key: Hashable) -> Iterator[str]:
        yield from self._nodes[key]
        for box in self._boxes[key]:
            yield f"subgraph {self._ids[box.key]}[{_label(box.label)}]"
            yield "  direction LR"
            yield from (f"  {line}" for line in self._inside(box.key))
            yield "end"


def _label(*lines: str) -> str:
    texts = (_BEFORE_A_COMMAND.sub("\\g<0>\u200b", printable(line)) or " " for line in lines)
    escaped = (_UNSAFE.sub(lambda match: f"#{ord(match[0])};", text) for text in texts)
    return f'"{"<br>".join(escaped)}"'
