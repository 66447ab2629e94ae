"""One line of anybody's text in GitHub-flavoured Markdown, as text and nothing else."""

from __future__ import annotations

import re


def code_span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text else ""
    return fence + space + text + space + fence


def escaped(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]<>|&~#$]|:(?=//)|(?<=www)\.|^[-+](?= )", r"\\\g<0>", text)
    return text.replace("@", "@&#8203;")  # or it would notify whoever has that name
