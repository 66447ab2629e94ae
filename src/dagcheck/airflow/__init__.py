"""What Airflow does with a DAG file: the evaluator's state, which builds the snapshot."""
