"""What Airflow's API does to the model, and what calls into other libraries cost."""
