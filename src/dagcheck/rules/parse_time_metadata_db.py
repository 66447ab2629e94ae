from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG104",
    "metadata-db",
    "error",
    "Airflow's own database is queried while the file is parsed",
    "make the query inside a task",
    FROM_A_FILE,
)
