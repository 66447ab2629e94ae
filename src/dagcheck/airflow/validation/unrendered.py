"""Jinja in task code that is handed straight to a library, so that nothing can have rendered it."""

from __future__ import annotations

import re

from dagcheck.evaluate.arguments import Call
from dagcheck.evaluate.machine import Machine
from dagcheck.evaluate.values import Unknown
from dagcheck.snapshot.events import Failure
from dagcheck.snapshot.templates import HOLE

# Any other library may have templates of its own.
_TAKE_TEXT_AS_IT_IS = re.compile(r"airflow\..*Hook\(\)\.|(subprocess|requests|pandas|boto3)\.|os\.(system|makedirs)$")


def check_for_jinja(m: Machine, origin: str, call: Call) -> None:
    if not _TAKE_TEXT_AS_IT_IS.match(origin) or hasattr(str, origin.rpartition(".")[2]):
        return
    for value in (*call.args, *call.kwargs.values()):
        parts = value.parts if type(value) is Unknown else (value,)
        if "{{" in (text := "".join(part if type(part) is str else HOLE for part in parts)):
            from dagcheck.templates.unrendered import tag_for_airflow

            if tag := tag_for_airflow(text):
                message = f"Airflow does not render the texts in a task's code, so this call gets `{tag}` as it is"
                help = "take the value from the context, or pass the text to the task as an argument"
                m.note(Failure("unrendered", "", message, help, m.site(call.span), tag))
