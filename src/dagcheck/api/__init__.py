"""What Airflow, its providers and the standard library export in each release."""
