"""The dynamic pass: import each DAG file in a real Airflow, and join the timings to the findings."""
