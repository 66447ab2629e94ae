from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_at_import

RULE = Rule(
    "DAG203",
    "duplicate-task-id",
    "error",
    "Two tasks or groups of one DAG have the same id",
    failures_at_import("duplicate"),
)
