"""Summaries of the day's orders."""

import pandas as pd


def revenue_by_country(orders):
    frame = pd.DataFrame(orders)
    return frame.groupby("country")["total"].sum().to_dict()


def best_sellers(orders, count=10):
    frame = pd.DataFrame(orders)
    return frame["product"].value_counts().head(count).index.tolist()
