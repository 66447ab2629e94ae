"""Writes providers.json and import_times.json from the real packages.

    python scripts/generate_data.py install   FOLDER    builds the environments there; needs uv and a few GB
    python scripts/generate_data.py providers FOLDER    reads their operators, sensors and hooks
    python scripts/generate_data.py imports   FOLDER    times the candidates of imports.toml

The last two import and construct other people's classes, so run them with no network: `unshare -n python ...`.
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
# Newest first. The last has the providers of its day, whose classes many projects still use.
ENVIRONMENTS = {
    "3.3": ["apache-airflow==3.3.2", *PACKAGES, *FLOORS, *LIBRARIES.split()],
    "2.11": ["apache-airflow==2.11.2"],
    "2.9": ["apache-airflow==2.9.3", *PACKAGES, "--exclude-newer=2024-07-20"],
}


def install(folder):
    folder.mkdir(parents=True, exist_ok=True)
    # Left out: the first needs a C compiler, and the second holds many other packages back.
    (folder / "overrides.txt").write_text("mysqlclient; os_name == 'never'\napache-beam; os_name == 'never'\n")
    for name, requirements in ENVIRONMENTS.items():
        subprocess.run(["uv", "venv", "--allow-existing", "--python=3.11", name], cwd=folder, check=True)
        options = [f"--python={name}/bin/python", "--overrides=overrides.txt"]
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


def providers(folder):
    releases = [ask(folder / name, "describe_classes.py") for name in ENVIRONMENTS]
    # Where releases disagree on what a name stands for, the newest decides.
    aliases = {}
    for release in reversed(releases):
        aliases = {old: new for old, new in aliases.items() if old not in release["classes"]} | release["aliases"]

    def current(name):
        return current(aliases[name]) if name in aliases else name

    descriptions = {}
    for release in releases:
        for name, description in release["classes"].items():
            descriptions.setdefault(current(name), []).append(description)
    write(
        "providers.json",
        packages={name: release["packages"] for name, release in zip(ENVIRONMENTS, releases, strict=True)},
        aliases={name: current(name) for name in aliases if current(name) in descriptions},
        classes={name: merge(each) for name, each in descriptions.items()},
    )


def merge(descriptions):
    """One entry that accuses nobody falsely in any of the releases. Empty fields are left out."""

    def names(field, combine):
        return " ".join(sorted(combine(*(set(each[field]) for each in descriptions))))

    newest = descriptions[0]
    entry = {
        "kind": newest["kind"],
        "connects": all(each["connects"] for each in descriptions),
        "empty": newest["empty"],
        "defaults": newest["defaults"],
        "template_fields": names("template_fields", set.intersection),
        "template_ext": names("template_ext", set.union),
        "parameters": names("parameters", set.union),
    }
    return {field: value for field, value in entry.items() if value}


def imports(folder):
    newest = next(iter(ENVIRONMENTS))
    write(
        "import_times.json",
        **ask(folder / newest, "time_imports.py", *load("catalogue/data/imports.toml")["candidates"]),
    )


def write(name, **tables):
    """JSON with one entry to a line, so that a change reads well in a diff."""

    def table(entries):
        return ",\n".join(f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))

    body = ",\n".join(f'"{title}": {{\n{table(entries)}\n}}' for title, entries in tables.items())
    (DATA / name).write_text(f"{{\n{body}\n}}\n")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (install, providers, imports)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    steps[options.step](options.folder.absolute())
