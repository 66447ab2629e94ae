from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_at_import

RULE = Rule(
    "DAG206",
    "invalid-argument",
    "error",
    "Airflow rejects an argument, so the import fails",
    failures_at_import("argument"),
)
