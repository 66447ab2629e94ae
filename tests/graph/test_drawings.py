"""Mermaid and Markdown, as their real parsers read them."""

import random

from markdown_it import MarkdownIt

from dagcheck.graph.render.mermaid import SHAPES, Box, Chart
from dagcheck.report.wording import printable

AWKWARD = [
    *(
        'a"] --> x["y',
        "<img src=x>",
        "__a__",
        "*b*",
        "`c`",
        "1. x",
        "- x",
        "# x",
        "[a](b)",
        "www.example.com",
        "a@b.co",
    ),
    *(
        "end",
        "x direction TB",
        "%%{init: {}}%%",
        "$$x$$",
        "fa:fa-car",
        "a\\nb",
        "c\nd",
        "&amp;#35;",
        "style a:#1;",
        "é😀",
    ),
]


def test_any_label_stays_text(mermaid):
    choose = random.Random(0)
    mixed = ("".join(choose.choices([*AWKWARD, *"_ .-()/,?|\\"], k=3)) for _ in range(40))
    labels = list(dict.fromkeys([*AWKWARD, *mixed]))
    chart = Chart()
    for number, label in enumerate(labels):
        chart.node(number, [label], choose.choice(list(SHAPES)), [Box(label, label)] if number < len(AWKWARD) else [])
    (drawn,) = mermaid(str(chart))
    assert sorted(drawn["nodes"]) == sorted(map(printable, labels))
    assert sorted(drawn["boxes"]) == sorted(map(printable, AWKWARD))
    assert drawn["edges"] == drawn["markup"] == []


def test_groups_mapping_and_ties_between_dags(repo, source, mermaid):
    first = """
        with TaskGroup("g"):
            each = Bash.partial(task_id="each", outlets=[Dataset("s3://x")]).expand(bash_command=["a"])
        each >> TriggerDagRunOperator(task_id="go", trigger_dag_id="elsewhere")
    """
    second = "ExternalTaskSensor(task_id='wait', external_dag_id='first', external_task_id='go')"
    repo.write(
        {
            "dags/a.py": source(first, name="first"),
            "dags/b.py": source(second, "schedule=[Dataset('s3://x')]", "second"),
        }
    )
    both, one = mermaid(repo.text("dags", "--format=mermaid"), repo.text("dags", "--format=mermaid", "--dag=first"))
    each, go, wait = "g.each\nBashOperator, mapped", "go\nTriggerDagRunOperator", "wait\nExternalTaskSensor"
    assert {name: sorted(inside) for name, inside in both["boxes"].items()} == {
        "first": ["g", go],
        "g": [each],
        "second": [wait],
    }
    assert [both["nodes"][name] for name in (each, wait, "s3://x")] == ["subroutine", "hexagon", "cylinder"]
    shared = {
        (each, "", go),
        (each, "updates", "s3://x"),
        (go, "triggers", "elsewhere"),
        ("s3://x", "starts", "second"),
    }
    assert {tuple(edge[:3]) for edge in both["edges"]} == {*shared, (go, "awaited by", wait)}
    assert {tuple(edge[:3]) for edge in one["edges"]} == {*shared, (go, "awaited by", "second")}


def test_a_graph_past_mermaids_limits_has_its_groups_closed(repo, source, mermaid):
    body = """
        for name in "ab":
            with TaskGroup(name) as group:
                [Empty(task_id=f"t{n}") for n in range(25)]
            if name == "b":
                previous >> group
            previous = group
    """
    repo.write({"dags/a.py": source(body)})
    done = repo.run("dags", "--format=mermaid")
    assert "drawn closed" in done.err
    assert mermaid(done.out)[0]["edges"] == [["a\n25 tasks", "", "b\n25 tasks", "normal"]]


def test_markdown_draws_the_changed_part_and_keeps_text_as_text(repo, source, mermaid):
    chain = "Empty(task_id='far') >> Empty(task_id='a', owner={!r}) >> Empty(task_id={!r})"
    owner = "`x` <b>*y*</b> @team [a](http://b)\n# z"
    repo.commit({"dags/a.py": source(chain.format("ops", "b"))})
    repo.write({"dags/a.py": source(chain.format(owner, "__c__")), "dags/<i>`x`.py": source(name="_new_")})
    tokens = MarkdownIt("commonmark").parse(repo.text("changes", "--format=markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert {f'"{printable(owner)}"', "dags/<i>`x`.py", "__c__"} <= {child.content for child in inline}
    changed, new = mermaid(*(token.content for token in tokens if token.info == "mermaid"))
    assert changed["edges"] == [["~ a", "", "- b", "dotted"], ["~ a", "", "+ __c__", "thick"]]
    assert (len(changed["nodes"]), list(new["nodes"])) == (3, ["+ a"])


def test_markdown_fits_a_comment_and_keeps_every_section(repo, source):
    loop = "for n in range(700):\n    with DAG(f'{}{{n}}', schedule=None): Empty(task_id=f'{}{{n}}', owner={})"
    removed, kept = (loop.format(word * 60, word, "f'{n}' * SIZE") for word in ("日", "k"))
    repo.commit({"dags/a.py": source(top=f"SIZE = 9\n{removed}\n{kept}")})
    repo.write({"dags/a.py": source("Empty(task_id='b')", top=f"SIZE = 90\n{kept}")})
    page = repo.text("changes", "--format=markdown")
    assert 60_000 < len(page.encode()) <= 65_536
    assert all(part in page for part in ("700 DAGs removed", "### Arguments", "```mermaid", "more, which `dagcheck"))
