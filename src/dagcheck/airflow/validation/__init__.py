"""What Airflow and the other indexed libraries refuse: names that they lack, and arguments that they do not take."""
