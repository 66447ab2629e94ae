"""A linter that finds what Apache Airflow DAG files do at parse time, across files."""

__version__ = "0.4.1"
