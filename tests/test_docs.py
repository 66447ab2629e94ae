"""The commands in the README and the docs run, their settings load, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).parent.parent
PAGES = {
    path.relative_to(REPOSITORY).as_posix(): MarkdownIt().parse(path.read_text(encoding="utf-8"))
    for pattern in ("*.md", "docs/*.md", "rules/*.md", "examples/*.md")
    for path in sorted(REPOSITORY.glob(pattern))
}
# As a line of a script, a step of a CI job, or the end of a line that installs it first.
COMMAND = r"(?m)(?:^|^ *- |&& \S*/)(dagcheck(?: (?!profile|server).*)?)$"


def blocks(language):
    fences = ((page, token) for page, tokens in PAGES.items() for token in tokens if token.type == "fence")
    return [(page, token.content) for page, token in fences if token.info == language]


def commands():
    found = (command for _, text in blocks("sh") + blocks("yaml") for command in re.findall(COMMAND, text))
    return sorted({command.partition(" #")[0].strip() for command in found})


@pytest.fixture
def project(tmp_path):
    """A copy of the example, with another inside it as a checkout has, and the files that the commands name."""
    for folder in (tmp_path, tmp_path / "examples"):
        shutil.copytree(
            REPOSITORY / "examples", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".dagcheck*")
        )
    shutil.copy(tmp_path / "dags/daily_sales.py", tmp_path / "buffer")
    git = "git init -b main && git add . && git -c user.name=test -c user.email=test@example.com commit -m start"
    subprocess.run(git, shell=True, cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


@pytest.mark.parametrize("command", commands())
def test_a_command_runs(command, project):
    environment = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    environment["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = "HEAD"
    done = subprocess.run(command, shell=True, cwd=project, env=environment, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    written = re.search(r"> (\S+)", command)
    assert (project / written[1]).read_text() if written else done.stdout or "recorded" in done.stderr


@pytest.mark.parametrize(("page", "settings"), [pytest.param(*block, id=block[0]) for block in blocks("toml")])
def test_settings_load(page, settings, project, dagcheck):
    (project / "dagcheck.toml").unlink()
    name = "pyproject.toml" if "[tool.dagcheck" in settings else "dagcheck.toml"
    (project / name).write_text(settings, encoding="utf-8")
    done = dagcheck()
    assert (done.returncode, done.stderr) == (1, "")


def anchors(page):
    tokens = PAGES[page]
    titles = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(link, page):
    target = ((REPOSITORY / page).parent / link.path).resolve() if link.path else REPOSITORY / page
    return target.exists() and (
        not link.fragment or link.fragment in anchors(target.relative_to(REPOSITORY).as_posix())
    )


def test_relative_links_lead_somewhere():
    inline = ((page, child) for page, tokens in PAGES.items() for token in tokens for child in token.children or ())
    links = [(page, urlsplit(url)) for page, token in inline if (url := token.attrGet("href") or token.attrGet("src"))]
    assert links
    assert [(page, link.geturl()) for page, link in links if not link.scheme and not leads_somewhere(link, page)] == []
