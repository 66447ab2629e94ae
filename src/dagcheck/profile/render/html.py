"""A profile as one page that needs no network: the report, and a flame graph of each file that pyinstrument draws."""

from __future__ import annotations

import json
import re
import time
from importlib.resources import files
from typing import Any, TextIO

import jinja2
from pyinstrument.renderers.html import JSONForHTMLRenderer
from pyinstrument.session import Session

from dagcheck.profile.render.flames import stacks
from dagcheck.profile.render.sections import sections
from dagcheck.profile.results import Profile
from dagcheck.profile.timing import Timing
from dagcheck.profile.worker.protocol import Call
from dagcheck.report.context import Context
from dagcheck.report.wording import printable

_WEB_FONT = re.compile(r"https://fonts\.googleapis\.com/[^\"]*")
_LIBRARIES = "/"  # pyinstrument takes a file under this for a library's, and the project's paths are relative


def write(profile: Profile, out: TextIO, context: Context) -> None:
    viewer = files("pyinstrument") / "renderers" / "html_resources"
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    page = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    ranking, *details, summary = sections(profile, context)
    text = page.render(
        summary=summary,
        ranking=ranking,
        details=details,
        graphs={
            printable(context.path(t.path)): _graph(t, t.parse["calls"]) for t in profile.timings if t.parse["calls"]
        },
        script=_WEB_FONT.sub("data:text/css,", (viewer / "app.js").read_text(encoding="utf-8")),
        style=(viewer / "app.css").read_text(encoding="utf-8"),
    )
    out.write(text.encode("ascii", "xmlcharrefreplace").decode() + "\n")  # the same bytes, whatever the locale


def _graph(timing: Timing, calls: Call) -> Any:
    records = [(list(map(_frame, each.stack)), each.seconds) for each in stacks(calls)]
    session = Session(
        frame_records=records,
        start_time=time.time(),
        duration=timing.seconds,
        min_interval=0.001,
        max_interval=0.001,
        sample_count=len(records),
        start_call_stack=[],
        target_description=printable(timing.path),
        cpu_time=timing.parse["cpu_seconds"],
        sys_path=sorted({path for each in records for path in re.findall("\0(.*-packages)/", "\n".join(each[0]))}),
        sys_prefixes=[_LIBRARIES],
    )
    return json.loads(JSONForHTMLRenderer().render(session))


def _frame(call: Call) -> str:
    return "\0".join((printable(call["name"]), printable(call["path"]) or "<python>", str(call["line"])))
