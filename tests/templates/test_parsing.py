"""What the outline accuses, against what Jinja does when it renders."""

import random

import jinja2
import pytest

from dagcheck.snapshot.templates import HOLE
from dagcheck.syntax.stack import on_deep_stack
from dagcheck.templates.parsing import outline

PIECES = [
    *("{{ a }}", "{{ b.c }}", "{{ a | default(b) }}", "{{ a if a is defined else 1 }}", "{{ known['k'] }}"),
    *("{% set a = 1 %}", "{% for b in [known] %}{{ b.k }}{{ loop.index }}{% endfor %}", "{{ known | odd_one }}"),
    *("{% macro m(a) %}{{ a }}{% endmacro %}", "{% if not known %}{{ b }}{% endif %}", "{{ known or a }}"),
    *("{% raw %}", "{% endraw %}", "{# ", " #}", "{{", "}}", "{% if known %}", "{% endif %}", "{{.x}}", "'", "text\n"),
]
FILLINGS = ["", "x", "1", "'", "}}", "{{", "{% raw %}", "{% endraw %}", "{#", "#}", "{% endif %}", "{% if 1 %}", "1 }}"]


def failure(text):
    try:
        jinja2.Environment(undefined=jinja2.StrictUndefined).from_string(text).render(known={"k": 1})
    except jinja2.TemplateError as error:
        return error
    return None


def texts(seed):
    chance = random.Random(seed)
    return ["".join(chance.choices(PIECES, k=chance.randint(0, 3))) for _ in range(400)]


def test_a_text_that_is_accused_fails_to_render():
    accused = 0
    for text in texts(0):
        found = outline(text)
        if found.error or any(read.path[0] != "known" and not read.is_conditional for read in found.reads):
            accused += 1
            assert failure(text), text
    assert accused > 100


def test_a_text_with_a_hole_is_broken_only_if_nothing_in_the_hole_mends_it():
    broken = [pair for pair in zip(texts(1), texts(2), strict=True) if outline(HOLE.join(pair)).error]
    assert len(broken) > 30
    for pair in broken[:80]:
        for filling in FILLINGS:
            assert isinstance(failure(filling.join(pair)), jinja2.TemplateSyntaxError), (pair, filling)


@pytest.mark.parametrize("text", ["{{" + "(" * 5000, "{{ " + "9" * 5000 + " }}", "{{ a" + ".b" * 5000 + " }}"])
def test_a_text_that_is_too_much_for_jinja_is_left_alone(text):
    assert on_deep_stack(outline, text).error is None  # as in a check; the usual stack overflows on Python 3.10
