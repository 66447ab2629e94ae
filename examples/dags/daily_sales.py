"""Report yesterday's revenue and best sellers."""

from airflow.decorators import dag, task
from shop import reports
from shop.defaults import START_DATE, default_args


@dag(schedule="0 6 * * *", start_date=START_DATE, catchup=False, default_args=default_args("sales"))
def daily_sales():
    @task
    def read_orders():
        return [
            {"country": "FR", "product": "kettle", "total": 39.0},
            {"country": "JP", "product": "teapot", "total": 24.5},
        ]

    @task
    def summarise(orders):
        return {"revenue": reports.revenue_by_country(orders), "best_sellers": reports.best_sellers(orders)}

    summarise(read_orders())


daily_sales()
