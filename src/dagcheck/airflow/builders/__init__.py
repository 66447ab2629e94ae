"""What the calls of Airflow's API build."""
