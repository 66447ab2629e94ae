from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG106",
    "database",
    "error",
    "A database is reached while the file is parsed",
    "connect and query inside the task that needs it",
    FROM_A_FILE,
)
