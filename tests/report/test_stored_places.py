"""CI services know only the files that git holds."""

import json
import re
import zipfile

import pytest

from dagcheck.report.line_hashes import LineHashes

SLOW = "from airflow import DAG\nimport time\ntime.sleep(1)\ndag = DAG('{}', schedule=None)\n"
PATHS = {
    "github": lambda out: re.findall(r"file=([^,]+)", out),
    "gitlab": lambda out: [issue["location"]["path"] for issue in json.loads(out)],
    "sarif": lambda out: [
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        for result in json.loads(out)["runs"][0]["results"]
    ],
}


@pytest.mark.parametrize("format", PATHS)
def test_links_and_archives(write, dagcheck, format):
    root = write({"dagcheck.toml": "dag-folders = ['dags']", "dags/a.py": "", "real/b.py": SLOW.format("b")})
    (root / "dags/linked").symlink_to("../real")
    (root / "dags/broken.py").symlink_to("nowhere.py")
    with zipfile.ZipFile(root / "dags/pack.zip", "w") as archive:
        archive.writestr("z.py", SLOW.format("z"))
    assert sorted(PATHS[format](dagcheck("--format", format).stdout)) == [
        "dags/broken.py",
        "dags/pack.zip",
        "real/b.py",
    ]


def test_the_line_hash_is_the_one_that_github_computes():
    assert LineHashes([""]).of(1) == "c129715d7a2bc9a3:1"  # what its upload action gives an empty file
    repeated = LineHashes(["x = f(a rather long line)"] * 20)
    assert repeated.of(2) == repeated.of(1).replace(":1", ":2")
    assert LineHashes(["", "\tx = 1", "y"]).of(2) == LineHashes(["x=1", "y"]).of(1) != LineHashes(["x=1", "z"]).of(1)
