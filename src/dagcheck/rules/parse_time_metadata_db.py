from dagcheck.rules._costs import FROM_A_FILE, cost_rule

RULE = cost_rule(
    "DAG104",
    "metadata-db",
    "error",
    "Airflow's own database is queried while the file is parsed",
    "get it inside a task, from the task's context or Airflow's REST API; Airflow 3 gives tasks no database either",
    FROM_A_FILE,
)
