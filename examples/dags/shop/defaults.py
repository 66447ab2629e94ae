"""What every DAG starts from."""

from datetime import datetime, timedelta

from airflow.models import Variable

START_DATE = datetime(2025, 1, 1)


def alert_address():
    return Variable.get("alert_email", default_var="data-team@example.com")


def default_args(owner):
    return {
        "owner": owner,
        "email": alert_address(),
        "retries": 2,
        "execution_timeout": timedelta(minutes=30),
    }
