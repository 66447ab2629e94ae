"""Airflow's objects while a file is being evaluated. `freeze` turns them into the snapshot."""
