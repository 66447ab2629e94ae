"""Hand each day's orders to the tax team."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from shop.defaults import START_DATE, default_args

with DAG("export_orders", schedule="@daily", start_date=START_DATE, catchup=False, default_args=default_args("tax")):
    BashOperator(
        task_id="export",
        bash_command='echo "Exporting the orders of {{ ds }} to $BUCKET"',
        env={"BUCKET": "{{ var.value.get('export_bucket', 'shop-exports') }}"},
    )
