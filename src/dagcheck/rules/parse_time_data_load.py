from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG108",
    "data-load",
    "warning",
    "Data is loaded or a folder tree is walked while the file is parsed",
    "load it inside the task that needs it",
    FROM_A_FILE,
)
