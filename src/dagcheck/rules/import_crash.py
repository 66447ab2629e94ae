from dagcheck.rules._base import Rule
from dagcheck.rules._failures import failures_at_import

RULE = Rule(
    "DAG210", "import-crash", "error", "An exception ends the import of a DAG file", failures_at_import("crash")
)
