"""Draw docs/output.svg from dagcheck's real report on the example project."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

REPOSITORY = Path(__file__).parent.parent

command = [sys.executable, "-m", "dagcheck", "--no-cache"]
report = subprocess.run(
    command, cwd=REPOSITORY / "examples", env={**os.environ, "FORCE_COLOR": "1"}, capture_output=True, text=True
)
console = Console(record=True, width=134, file=io.StringIO())
console.print(Text.from_ansi(report.stdout.rstrip()))
picture = console.export_svg(title="dagcheck", unique_id="dagcheck")
picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)  # or some viewers drop the indentation
(REPOSITORY / "docs/output.svg").write_text(re.sub(r"@font-face \{[^}]*\}", "", picture), encoding="utf-8")
