"""DAG114 against real Cosmos. See test_graphs.py for how to name a Python that has it."""

import json
import os
import subprocess

import pytest

DAG = """
# An Airflow DAG
from pathlib import Path
from cosmos import DbtDag, ExecutionConfig, ExecutionMode, LoadMode, ProfileConfig, ProjectConfig, RenderConfig
shop = Path(__file__).parent / "shop"
profile = ProfileConfig("shop", "prod", profiles_yml_filepath=shop / "profiles.yml")
dag = DbtDag(dag_id="shop", profile_config=profile, project_config=ProjectConfig(shop, {project}), {more})
"""
MANIFEST = "manifest_path=shop / 'manifest.json'"
FILES = {
    "dags/shop/dbt_project.yml": "name: shop",
    "dags/shop/profiles.yml": "shop: {}",
    "dags/shop/manifest.json": "{}",
    "dags/shop/models/orders.sql": "select 1",
}
# Cosmos chooses its loader as usual, but the loader only says that it was chosen, so dbt need not be installed.
WATCH = """
import runpy
from cosmos.dbt.graph import DbtGraph
for name in ("load_via_dbt_ls", "load_via_custom_parser", "load_from_dbt_manifest"):
    setattr(DbtGraph, name, lambda self, name=name: print(name))
print(runpy.run_path("dags/shop.py")["dag"].dag_id)
"""


@pytest.mark.skipif("DAGCHECK_GENERATORS" not in os.environ, reason="DAGCHECK_GENERATORS names no Python with Cosmos")
@pytest.mark.parametrize(
    ("project", "more", "loader", "words"),
    [
        ("", "", "load_via_dbt_ls", "hashes"),
        (MANIFEST, "", "load_from_dbt_manifest", None),
        (MANIFEST, "render_config=RenderConfig(load_method=LoadMode.DBT_LS)", "load_via_dbt_ls", "hashes"),
        ("", "render_config=RenderConfig(load_method=LoadMode.CUSTOM)", "load_via_custom_parser", "goes through"),
        (MANIFEST, "render_config=RenderConfig(load_method=LoadMode.DBT_MANIFEST)", "load_from_dbt_manifest", None),
    ],
)
def test_the_loader_that_cosmos_chooses_is_the_one_reported(write, dagcheck, project, more, loader, words):
    root = write({**FILES, "dags/shop.py": DAG.format(project=project, more=more)})
    command = [os.environ["DAGCHECK_GENERATORS"], "-W", "ignore", "-c", WATCH]
    variables = {"AIRFLOW_HOME": str(root / "home"), "DO_NOT_TRACK": "true"}
    printed = subprocess.check_output(command, cwd=root, env=os.environ | variables, text=True).splitlines()
    report = json.loads(dagcheck("check", "dags", "--select", "DAG114", "--format", "json").stdout)
    assert [line for line in printed if line.startswith("load_")] == [loader]
    assert [each["dag_id"] for each in report["dags"]] == printed[-1:]
    assert [words in each["message"] for each in report["findings"]] == ([True] if words else [])
