"""No format shows a credential, though a change to one is reported."""

import pytest

from dagcheck.graph.masking import masked_text

BODY = """
    Bash(task_id="a", bash_command="mysql --password SECRET1 && curl -H 'Authorization: Bearer SECRET2' x")
    Bash(task_id="b", bash_command="x", env={"DB_PASSWORD": "SECRET3", "URL": "postgres://app:SECRET4@db/x"})
    Bash(task_id="c", bash_command=f"API_TOKEN=SECRET5 run {Variable.get('x')}", outlets=[Dataset("ftp://u:SECRET6@h/x")])
    Pod(task_id="d", arguments=["--api-key", "SECRET7"], env=[{"name": "PASSWORD", "value": "SECRET8"}])
    Pod(task_id="e", env=[Env(name="API_TOKEN", value="SECRET9")], password=KEY, note=f"use {KEY} here")
    Pod(task_id="f", hook="https://hooks.slack.com/services/T0/B0/SECRETA", sql="create user x password 'SECRETB'")
    Pod(task_id="g", conf='{"api_key": "SECRETC"}', token=os.getenv("TOKEN", "SECRETD"))
    if Variable.get("token") == "x" or dict(password="SECRETE")["password"] == Variable.get("y"):
        Pod(task_id="h")
"""
TOP = "import os\nfrom vendor import PodOperator as Pod, Env\nKEY = 'SECRET0'"


def test_no_format_shows_them(repo, source):
    text = source(BODY, top=TOP)
    repo.commit({"dags/a.py": text.replace("SECRET", "hunter2old")})
    repo.write({"dags/a.py": text.replace("SECRET", "hunter2new")})
    outputs = [
        *(repo.text("changes", f"--format={name}", "-v") for name in ("text", "markdown", "json")),
        *(repo.text("dags", f"--format={name}", "--dag=d") for name in ("text", "mermaid", "json")),
    ]
    assert [line for output in outputs for line in output.splitlines() if "hunter2" in line] == []
    assert 'env["DB_PASSWORD"]: a masked value changed in d, task b' in outputs[0]


@pytest.mark.parametrize(
    "text",
    [
        "run --password-file /etc/x --token {{ var.value.token }} --max_token 5",
        "PASSWORD=$DB_PASSWORD psql postgres://app:${PASS}@db/x",
        "Rotate the token every day",
    ],
)
def test_references_to_credentials_are_left_alone(text):
    assert masked_text(text) == text
