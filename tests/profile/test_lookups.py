"""Variables and Connections, without a metadata database and with one."""

import json
import os
import subprocess

import pytest


@pytest.fixture(scope="module")
def looked_up(airflow, new_project, dag_file):
    version, python = airflow
    module, default, wrong = (
        ("models", "default_var", "default") if version < "3" else ("sdk", "default", "default_var")
    )

    def uses(code="", name="'any'"):
        imports = f"import json\nfrom airflow.{module} import Variable\nfrom airflow.hooks.base import BaseHook\n"
        return dag_file(imports + code, name)

    exported = {
        "both": "file",
        "exported": "two",
        "described": {"value": "three", "description": "as Airflow exports a Variable that has one"},
        "settings": {"size": 4, "password": "json-leaf-secret"},
        "dsn": "scott:tiger-secret@somewhere",
    }
    project = new_project(
        python,
        {
            "variables.json": json.dumps(exported),
            "dags/sources.py": uses(
                "parts = [Variable.get(key) for key in ('both', 'exported', 'described')]\n"
                "parts.append(str(Variable.get('settings', deserialize_json=True)['size']))\n"
                f"parts.append(Variable.get('absent', {default}='five'))",
                name="'.'.join(parts)",
            ),
            "dags/placeholders.py": uses(
                "retries = int(Variable.get('retries'))\n"
                "bucket = Variable.get('config', deserialize_json=True)['storage']['bucket']\n"
                "tables = json.loads(Variable.get('tables'))['names']\n"
                "role = BaseHook.get_connection('warehouse').extra_dejson['role']",
                name="f'{bucket}_{retries}'",
            ),
            "dags/connection.py": uses(name="BaseHook.get_connection('known').schema"),
            "dags/writes.py": uses("Variable.set('written', 'kept')", name="Variable.get('written')"),
            "dags/orm.py": uses(
                "from airflow.models import Pool\n"
                "from airflow.utils.session import create_session\n"
                "with create_session() as session:\n"
                "    pools = session.query(Pool).all()\n"
                "    session.query(Pool).delete()",
                name="f'pools_{len(pools)}'",
            ),
            "dags/wrong_keyword.py": uses(f"Variable.get('absent', {wrong}=1)"),
            "dags/own_mistake.py": uses("unused = Variable.get('absent')\nratio = 1 / 0"),
            "dags/leaks_value.py": uses("raise ValueError(Variable.get('settings', deserialize_json=True))"),
            "dags/leaks_piece.py": uses("int(Variable.get('dsn').split(':')[1])"),
            "dags/leaks_key.py": uses("Variable.get(Variable.get('dsn'))"),
            "dags/leaks_literal.py": uses(
                "from airflow.operators.bash import BashOperator\n"
                "BashOperator(task_id='a', bash_command='true', db_password='literal-secret')"
            ),
            "dags/leaks_password.py": uses("raise ValueError(BaseHook.get_connection('known').password)"),
        },
    )
    environment = {"AIRFLOW_VAR_BOTH": "one", "AIRFLOW_CONN_KNOWN": "generic://login:conn-secret@somewhere/sales"}
    environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = f"sqlite:///{project.root}/metadata.db"
    return project.profile("--variables", "variables.json", env=environment)


def test_values_come_from_the_environment_then_the_file_then_the_default(looked_up):
    assert looked_up.files["sources"]["dags"] == ["one.two.three.4.five"]
    assert looked_up.files["connection"]["dags"] == ["sales"]
    assert looked_up.files["writes"]["dags"] == ["kept"]


def test_a_stubbed_lookup_is_counted_and_has_no_time(looked_up):
    measured = looked_up.measured("dags/sources.py", "for key in")
    assert (measured["status"], measured["calls"], measured["seconds"]) == ("blocked", 3, None)


def test_placeholders_let_the_file_finish_and_are_listed(looked_up):
    assert looked_up.files["placeholders"]["status"] == "ok"
    listed = {
        (each["kind"], each["target"])
        for each in looked_up.data["intercepted"]
        if (each["path"], each["answer"]) == ("dags/placeholders.py", "placeholder")
    }
    assert listed == {
        ("Variable", "retries"),
        ("Variable", "config"),
        ("Variable", "tables"),
        ("Connection", "warehouse"),
    }


def test_a_query_finds_an_empty_database_or_is_refused_as_airflow_3_does(looked_up, airflow):
    if airflow[0] < "3":
        assert looked_up.files["orm"]["dags"] == ["pools_0"]
    else:
        assert "Airflow 3 does not let" in looked_up.files["orm"]["error"]
    assert looked_up.at("intercepted", "dags/orm.py", "pools = ")[0]["kind"] == "metadata database"
    assert not (looked_up.project.root / "metadata.db").exists()


def test_a_stub_hides_no_real_mistake(looked_up):
    assert looked_up.files["wrong_keyword"]["error"].startswith("TypeError")
    assert looked_up.files["own_mistake"]["error"].startswith("ZeroDivisionError")


def test_no_value_or_credential_is_shown_or_stored(looked_up):
    history = (looked_up.project.root / ".dagcheck_history/timings.sqlite").read_text("latin-1")
    for name in ("leaks_value", "leaks_piece", "leaks_literal", "leaks_password"):
        assert "***" in looked_up.files[name]["error"]
    for secret in ("json-leaf-secret", "tiger-secret", "tiger_secret", "literal-secret", "conn-secret"):
        assert secret not in looked_up.output + history


def test_live_reads_the_real_database_and_leaves_it_as_it_was(airflow, new_project, dag_file):
    version, python = airflow
    code = f"""
        from airflow.{"models" if version < "3" else "sdk"} import Variable
        from airflow.hooks.base import BaseHook
        colour = Variable.get("colour")
        schema = BaseHook.get_connection("warehouse").schema
        Variable.set("colour", "changed")
    """
    project = new_project(python, {"dags/reads.py": dag_file(code, name="f'{colour}.{schema}'")})
    environment = {
        "AIRFLOW_HOME": f"{project.root}-home",
        "AIRFLOW__CORE__FERNET_KEY": "",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{project.root}/metadata.db",
    }
    fill = (
        "from airflow import settings\n"
        "from airflow.models import Connection, Variable\n"
        "tables = [t for name, t in Variable.metadata.tables.items() if name in ('variable', 'connection', 'team')]\n"
        "Variable.metadata.create_all(settings.engine, tables)\n"
        "with settings.Session() as session:\n"
        "    for row in (Variable(key='colour', val='teal'), Connection('warehouse', 'generic', schema='sales')):\n"
        "        session.add(row)\n"
        "    session.commit()\n"
    )
    subprocess.run([python, "-c", fill], env={**os.environ, **environment}, check=True)
    before = (project.root / "metadata.db").read_bytes()

    live = project.profile("--live", env=environment)
    assert live.files["reads"]["dags"] == ["teal.sales"]
    for text in ("Variable.get", "get_connection"):
        measured = live.measured("dags/reads.py", text)
        assert measured["status"] == "confirmed" and measured["seconds"] > 0
    assert (project.root / "metadata.db").read_bytes() == before
