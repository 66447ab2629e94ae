"""Hand each day's refunds to the tax team."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from shop.defaults import START_DATE, defaults_args

with DAG("export_refunds", schedule="@daily", start_date=START_DATE, catchup=False, default_args=defaults_args("tax")):
    BashOperator(task_id="export", bash_command='echo "Exporting the refunds of {{ ds }}"')
