"""Writes import_times.json, by timing the candidates of imports.toml beside a real Airflow.

    python scripts/generate_import_times.py install FOLDER    builds the environment there; needs uv and a few GB
    python scripts/generate_import_times.py measure FOLDER    times them

The second imports other people's packages, so run it with no network: `unshare -n python ...`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from dagcheck.datafiles import load

SCRIPTS = Path(__file__).parent
DATA = SCRIPTS.parent / "src" / "dagcheck" / "catalogue" / "data"

PROVIDERS = """
    airbyte amazon apache-beam apache-hive apache-kafka apache-livy apache-spark cncf-kubernetes common-io common-sql
    databricks dbt-cloud docker elasticsearch fab ftp github google hashicorp http imap jdbc microsoft-azure
    microsoft-mssql mongo mysql openlineage oracle postgres redis salesforce sftp slack smtp snowflake sqlite ssh
    tableau trino
"""
# Installed only to be timed. The providers bring the rest of the candidates.
LIBRARIES = """
    altair anthropic awswrangler beautifulsoup4 dask[dataframe] databricks-sdk duckdb geopandas gspread h5py lightgbm
    matplotlib networkx nltk numba openai openpyxl plotly polars scikit-learn seaborn sqlglot statsmodels sympy xarray
    xlsxwriter
"""
PACKAGES = [f"apache-airflow-providers-{name}" for name in PROVIDERS.split()]
# Left to itself, the resolver settles for a release that does not import on this Airflow.
FLOORS = ["apache-airflow-providers-databricks>=7.23"]


def install(folder):
    folder.mkdir(parents=True, exist_ok=True)
    # Left out: the first needs a C compiler, and the second holds many other packages back.
    (folder / "overrides.txt").write_text("mysqlclient; os_name == 'never'\napache-beam; os_name == 'never'\n")
    subprocess.run(["uv", "venv", "--allow-existing", "--python=3.11", "env"], cwd=folder, check=True)
    requirements = ["apache-airflow==3.3.2", *PACKAGES, *FLOORS, *LIBRARIES.split()]
    options = ["--python=env/bin/python", "--overrides=overrides.txt"]
    subprocess.run(["uv", "pip", "install", *options, *requirements], cwd=folder, check=True)


def ask(environment, script, *arguments):
    """Run a script in one of the environments, and return the JSON that it writes."""
    with tempfile.TemporaryDirectory() as home:
        result = Path(home, "result.json")
        variables = {**os.environ, "AIRFLOW_HOME": home, "HOME": home, "PYTHONWARNINGS": "ignore"}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling is no part of an import time
        command = [environment / "bin" / "python", SCRIPTS / script, result, *arguments]
        subprocess.run(command, cwd=home, env=variables, stdout=sys.stderr, check=True)
        return json.loads(result.read_text())


def measure(folder):
    write(
        "import_times.json",
        **ask(folder / "env", "time_imports.py", *load("catalogue/data/imports.toml")["candidates"]),
    )


def write(name, **tables):
    """JSON with one entry to a line, so that a change reads well in a diff."""

    def table(entries):
        return ",\n".join(f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))

    body = ",\n".join(f'"{title}": {{\n{table(entries)}\n}}' for title, entries in tables.items())
    (DATA / name).write_text(f"{{\n{body}\n}}\n")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (install, measure)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    steps[options.step](options.folder.absolute())
