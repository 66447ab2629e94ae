"""Replace a file's content, all at once or not at all."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from errno import EACCES, EBUSY
from pathlib import Path


def save(path: Path, content: bytes, expected: Collection[bytes] = ()) -> None:
    """Write the file, or raise OSError and leave it as it was. Its mode and owner stay, and a symlink stays one.

    With `expected`, the file must still hold one of these.
    """
    target = Path(os.path.realpath(path))
    status = target.stat() if target.exists() else None
    # Renaming would get past the mode, which says that the file is not to be edited.
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError(EACCES, "it is read-only")
    draft = target.with_name(f".dagcheck-{os.urandom(6).hex()}.tmp")
    mode = status.st_mode if status else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if status:
            with suppress(AttributeError, PermissionError):  # Windows has no owners to set, and only root may
                os.chown(draft, status.st_uid, status.st_gid)
            draft.chmod(mode)
        if expected and target.read_bytes() not in expected:
            raise OSError(EBUSY, "it has changed since it was read")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
