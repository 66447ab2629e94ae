"""Replace a file's content, all at once or not at all."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from dagcheck.errors import UsageError


def save(path: Path, before: bytes, after: bytes) -> None:
    """Write `after` where the file still holds `before`. Its mode and owner stay, and a symlink stays one."""
    target = path.resolve()
    try:
        status = target.stat()
        # Renaming would get past the mode, which says that the file is not to be edited.
        if not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise UsageError(f"{path} was not fixed: it is read-only")
        with NamedTemporaryFile(dir=target.parent, prefix=".dagcheck-", suffix=".tmp", delete=False) as draft:
            try:
                draft.write(after)
                draft.flush()
                os.fsync(draft.fileno())
                draft.close()
                with suppress(AttributeError, PermissionError):  # Windows has no owners to set, and only root may
                    os.chown(draft.name, status.st_uid, status.st_gid)
                shutil.copymode(target, draft.name)
                if target.read_bytes() not in (before, after):  # a link to it may have been fixed already
                    raise UsageError(f"{path} was not fixed: it has changed since it was read")
                os.replace(draft.name, target)
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path} was not fixed: {error.strerror}") from error
