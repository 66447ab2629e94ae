"""The DAGs as Airflow will see them: listing and drawing them, and comparing them with an earlier commit."""
