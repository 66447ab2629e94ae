"""What is known before any code is read: settings, DAG folders, import roots and the Airflow version."""

CACHE_FOLDER = ".dagcheck_cache"
SOURCES = "sources-read"  # a file in it that lists the modules that the last run read, and is as old as that run
