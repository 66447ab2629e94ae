"""What is known before any code is read: settings, DAG folders, import roots and the Airflow version."""

CACHE_FOLDER = ".dagcheck_cache"
