"""Reorder each warehouse's best sellers."""

from airflow import DAG
from airflow.operators.python import PythonOperator
from shop.defaults import START_DATE, default_args
from shop.reports import best_sellers

WAREHOUSES = ("lyon", "osaka")


def reorder(warehouse):
    orders = [{"product": "kettle"}, {"product": "teapot"}, {"product": "kettle"}]
    for product in best_sellers(orders, count=3):
        print(f"Reordering {product} for {warehouse}")


with DAG("restock", schedule="@weekly", start_date=START_DATE, catchup=False, default_args=default_args("supply")):
    for warehouse in WAREHOUSES:
        PythonOperator(
            task_id=f"reorder_{warehouse}",
            python_callable=reorder,
            op_kwargs={"warehose": warehouse},
        )
