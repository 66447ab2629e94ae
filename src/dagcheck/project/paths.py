"""Root-relative paths: strings with `/`, where "" is the root itself."""

from __future__ import annotations

import os
from pathlib import Path


def absolute(cwd: Path, path: Path | str) -> Path:
    """Symbolic links are kept, because Airflow knows a linked file by the name of the link."""
    return Path(os.path.abspath(cwd / path))


def relative(root: Path, path: Path) -> str:
    name = os.path.relpath(path, root).replace(os.sep, "/")
    return "" if name == "." else name


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")
