from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_in_tasks

RULE = Rule(
    "DAG405",
    "callable-mismatch",
    "error",
    "A function does not fit what Airflow passes to it",
    failures_in_tasks("callable"),
)
