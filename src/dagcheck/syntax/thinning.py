"""The same code with less layout, which libcst parses a sixth more quickly.

Its time goes into building nodes, and it builds five for a line break between brackets and three for an empty line.
Positions do not suffer, as the cursor steps over the text as it was written.
"""

from __future__ import annotations

import re

_STRING_OR_COMMENT = re.compile(
    r'''("""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"[^"\\\n]*(?:\\.[^"\\\n]*)*"'''
    r"""|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|#[^\n]*)""",
    re.DOTALL,
)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{}])\n"))
_ROUND = bytes.maketrans(b"[{}]", b"(())")
# Decoded code holds neither of these characters.
_CUT = "\0"  # where a string or a comment was
_JOINT = "\r"  # the line break after a backslash


def thinned(source: str) -> str:
    """Without comments and empty lines, and with each statement on one line.

    The source must be valid. The result is only right if no f-string holds its own quote or a line break in a field.
    """
    pieces = _STRING_OR_COMMENT.split(source)
    strings = [piece for piece in pieces[1::2] if piece[0] != "#"]
    pieces[1::2] = ["" if piece[0] == "#" else _CUT for piece in pieces[1::2]]
    code = "".join(pieces).replace("\\\n", _JOINT)
    if "\t" in code:  # libcst refuses some mixtures of tabs and spaces that Python takes
        code = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(), code)

    kept, depth = [], 0
    brackets = code.encode().translate(_ROUND, _NOT_BRACKETS).split(b"\n")
    for line, own in zip(code.split("\n"), brackets, strict=True):
        if own:
            depth += 2 * own.count(b"(") - len(own)
        if line.strip(" \t"):
            kept.append(line + (" " if depth else "\n"))

    pieces = [""] * (2 * len(strings) + 1)
    pieces[::2] = "".join(kept).replace(_JOINT, "\\\n").split(_CUT)
    pieces[1::2] = strings
    return "".join(pieces)
