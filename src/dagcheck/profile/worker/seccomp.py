"""Have Linux refuse outgoing connections, which also stops native drivers that never pass through Python."""

from __future__ import annotations

import errno
import platform
import struct
import sys

REFUSAL = errno.ENETDOWN

# For each processor: its AUDIT_ARCH value, and the numbers of the connect and sendto system calls.
_PROCESSORS = {"x86_64": (0xC000003E, 42, 44), "aarch64": (0xC00000B7, 203, 206)}
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_NUMBER, _ARCHITECTURE, _SIXTH_ARGUMENT = 0, 4, 56  # offsets in struct seccomp_data
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_SET_NO_NEW_PRIVS, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2


def refuse_connections() -> bool:
    """Filter this process and all that it starts, for good. It needs no privilege. False if the system cannot."""
    if sys.platform != "linux" or platform.machine() not in _PROCESSORS or sys.maxsize < 2**32:
        return False
    try:
        import ctypes
    except ImportError:  # a Python built without libffi
        return False
    architecture, connect, sendto = _PROCESSORS[platform.machine()]
    program = [  # operation, instructions to skip if true, and if false, operand
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_JUMP_IF_EQUAL, 0, 6, architecture),
        (_LOAD, 0, 0, _CALL_NUMBER),
        (_JUMP_IF_EQUAL, 3, 0, connect),
        (_JUMP_IF_EQUAL, 0, 3, sendto),
        (_LOAD, 0, 0, _SIXTH_ARGUMENT),  # the length of the address: a plain send has none
        (_JUMP_IF_EQUAL, 1, 0, 0),
        (_RETURN, 0, 0, _FAIL_WITH | REFUSAL),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    return not (
        prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(header), 0, 0)
    )
