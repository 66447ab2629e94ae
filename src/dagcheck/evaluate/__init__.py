"""Python's semantics over the lowered form, with no knowledge of Airflow. It runs none of the project's code."""
