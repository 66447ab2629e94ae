"""The changes as GitHub-flavoured Markdown, for a pull request or a job summary."""

from __future__ import annotations

from collections.abc import Iterator

from dagcheck.graph.changes import Changes
from dagcheck.graph.render.changes_mermaid import chart
from dagcheck.graph.render.phrases import CODE, Entry, clipped
from dagcheck.graph.render.sections import headline, same_shapes, sections
from dagcheck.report.context import Context
from dagcheck.report.markup import code_span, escaped
from dagcheck.report.terminal import Line
from dagcheck.report.wording import printable

MAX_BYTES = 65_000  # GitHub takes 65,536 characters in a comment, and 1 MiB in a job summary
KEPT_FOR_EACH_SECTION = 1_500  # so that a long one does not crowd out those after it
KEPT_FOR_CHARTS = 10_000
MAX_CHARTS = 6
MAX_PIECE = 1_000  # characters of one id, value or message
_ENDING_BYTES = 120


def page(changes: Changes, context: Context) -> str:
    blocks = ["## DAG changes", _inline([(headline(changes), "")])]
    every, charts = sections(changes, context), list(_charts(changes))
    room = MAX_BYTES - _size(*blocks)
    for number, (title, entries, is_dangerous) in enumerate(every, 1):
        kept = KEPT_FOR_EACH_SECTION * (len(every) - number) + min(KEPT_FOR_CHARTS, _size(*charts))
        blocks.append(_section(f"### {'⚠️ ' * is_dangerous}{title}", entries, room - kept))
        room -= _size(blocks[-1])
    for block in charts:
        if _size(block) <= room:
            blocks.append(block)
            room -= _size(block)
    return "\n\n".join(blocks) + "\n"


def _section(heading: str, entries: list[Entry], room: int) -> str:
    items: list[str] = []
    room -= _size(heading) + _ENDING_BYTES
    for line, details in entries:
        item = "\n".join([f"- {_inline(line)}", *(f"  - {_inline(detail)}" for detail in details)])
        if (room := room - _size(item)) < 0:
            items.append(f"- and {len(entries) - len(items):,} more, which `dagcheck changes --verbose` shows")
            break
        items.append(item)
    return "\n".join([heading, "", *items])


def _charts(changes: Changes) -> Iterator[str]:
    new_dags = [[change] for change in changes.dags if not change.old and not change.cause and change.graph.tasks]
    for same in [*same_shapes(changes.dags), *new_dags][:MAX_CHARTS]:
        if (drawn := chart(same[0])).fits():
            others = f" and {len(same) - 1:,} more" * (len(same) > 1)
            title = [
                ("The changed part of " if same[0].old else "The new DAG ", ""),
                (same[0].graph.name, CODE),
                (others, ""),
            ]
            yield f"### {_inline(title)}\n\n```mermaid\n{drawn}```"


def _inline(line: Line) -> str:
    pieces = ((printable(clipped(text, MAX_PIECE)), style) for text, style in line if text)
    return "".join(code_span(text) if style == CODE else escaped(text) for text, style in pieces)


def _size(*blocks: str) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)
