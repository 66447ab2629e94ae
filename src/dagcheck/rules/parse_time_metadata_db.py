from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG104",
    "metadata-db",
    "error",
    "Airflow's own database is queried while the file is parsed",
    "ask inside a task: through its context or the REST API, since Airflow 3 gives tasks no database either",
    FROM_A_FILE,
)
