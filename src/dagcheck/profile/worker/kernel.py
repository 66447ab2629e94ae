"""Have Linux refuse connections and changes to files, which also stops native code and child processes.

Each restriction holds for good, for this process and all that it starts, and needs no privilege.
"""

from __future__ import annotations

import contextlib
import errno
import os
import platform
import struct
import sys
from typing import Any, NamedTuple

REFUSED_CONNECTION = errno.ENETDOWN


class _Processor(NamedTuple):
    """Its AUDIT_ARCH value, and the numbers of its system calls."""

    architecture: int
    connect: int
    sendto: int
    truncate: int
    set_attributes: tuple[int, ...]  # every form of chmod, chown, utime, setxattr and removexattr


_NEWER_SET_ATTRIBUTES = (452, 463, 466)  # newer calls have one number on all processors
_PROCESSORS = {
    "x86_64": _Processor(
        0xC000003E, 42, 44, 76, (90, 91, 268, 92, 93, 94, 260, 132, 235, 261, 280, 188, 189, 190, 197, 198, 199)
    ),
    "aarch64": _Processor(0xC00000B7, 203, 206, 45, (52, 53, 54, 55, 88, 5, 6, 7, 14, 15, 16)),
}
_SET_NO_NEW_PRIVS, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_NUMBER, _ARCHITECTURE, _SIXTH_ARGUMENT = 0, 4, 56  # offsets in struct seccomp_data
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_WRITE_FILE, _REMOVE_AND_MAKE, _MOVE, _TRUNCATE = 1 << 1, 0x1FF0, 1 << 13, 1 << 14
_SEMAPHORES = "/dev/shm"  # where each lock of `multiprocessing` is a file


class Refusals(NamedTuple):
    """What this system was able to refuse."""

    connections: bool = False
    file_changes: bool = False


def restrict(scratch: str) -> Refusals:
    processor = _PROCESSORS.get(platform.machine())
    if sys.platform != "linux" or processor is None or sys.maxsize < 2**32:
        return Refusals()
    try:
        import ctypes
    except ImportError:  # a Python built without libffi
        return Refusals()
    libc = ctypes.CDLL(None)
    libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    if libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0):
        return Refusals()
    landlock_version = _confine_changes(libc, scratch)
    program = _filter(processor, refuse_truncate=0 < landlock_version < 3)
    code = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(struct.pack("HP", len(program) // 8, ctypes.addressof(code)))
    is_filtered = not libc.prctl(_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(header), 0, 0)
    return Refusals(connections=is_filtered, file_changes=is_filtered and landlock_version > 0)


def _confine_changes(libc: Any, scratch: str) -> int:
    """Apply Landlock, and return its version, or 0 if the kernel has none."""
    version: int = libc.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    changes = _WRITE_FILE | _REMOVE_AND_MAKE | _MOVE * (version >= 2) | _TRUNCATE * (version >= 3)
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("Q", changes), 8, 0)
    if ruleset < 0:
        return 0
    for path, allowed in ((scratch, changes), (_SEMAPHORES, changes), (os.devnull, _WRITE_FILE)):
        with contextlib.suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_RDONLY)
            libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
    has_failed = libc.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    return 0 if has_failed else version


def _filter(processor: _Processor, refuse_truncate: bool) -> bytes:
    """A seccomp program. Landlock leaves a file's mode, owner and times open, so setting them is made to do nothing."""
    errors = dict.fromkeys((*processor.set_attributes, *_NEWER_SET_ATTRIBUTES), 0)
    errors[processor.connect] = REFUSED_CONNECTION
    if refuse_truncate:
        errors[processor.truncate] = errno.EACCES
    program = [  # operation, instructions to skip if true, and if false, operand
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_JUMP_IF_EQUAL, 1, 0, processor.architecture),
        (_RETURN, 0, 0, _ALLOW),
        (_LOAD, 0, 0, _CALL_NUMBER),
    ]
    for call, error in errors.items():
        program += [(_JUMP_IF_EQUAL, 0, 1, call), (_RETURN, 0, 0, _FAIL_WITH | error)]
    program += [
        (_JUMP_IF_EQUAL, 0, 3, processor.sendto),
        (_LOAD, 0, 0, _SIXTH_ARGUMENT),  # the length of the address: a plain send has none
        (_JUMP_IF_EQUAL, 1, 0, 0),
        (_RETURN, 0, 0, _FAIL_WITH | REFUSED_CONNECTION),
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
