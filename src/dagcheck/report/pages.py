"""The rules' pages, which are the only copy of their prose."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def page(rule_name: str) -> str:
    """A rule's page, as Markdown."""
    # The wheel has a copy inside the package. A checkout has only the originals, at its top.
    shipped = _PACKAGE / "pages"
    folder = shipped if shipped.is_dir() else _PACKAGE.parent.parent / "rules"
    return (folder / f"{rule_name}.md").read_text(encoding="utf-8")
