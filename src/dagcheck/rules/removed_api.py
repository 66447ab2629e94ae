from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_at_import

RULE = Rule(
    "DAG207",
    "removed-api",
    "error",
    "A name or argument is gone in the target version of Airflow",
    failures_at_import("removed"),
    since=(3, 0),
)
