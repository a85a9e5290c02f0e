"""Runs in pandas or Polars each operation that a line of input names, and prints its seconds and a checksum."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy
import pandas
import polars

orders = pandas.read_parquet(f"{sys.argv[1]}/orders.parquet")
customers = pandas.read_parquet(f"{sys.argv[1]}/customers.parquet")
cities = orders.groupby("city", sort=False).size().reset_index(name="orders")
AGGREGATES = {"id": "sum", "price": "mean", "count": "max"}
PANDAS: dict[str, Callable[[], Any]] = {
    "filter": lambda: orders[(orders["price"] > 20) & (orders["count"] < 7)],
    "derive a number": lambda: orders.assign(x=orders["count"] * 2 + orders["id"]),
    "sort by a float": lambda: orders.sort_values("price"),
    "sort by a string and an integer": lambda: orders.sort_values(["city", "customer"], ascending=[True, False]),
    "join on an integer": lambda: orders.merge(customers, on="customer"),
    "join on a string": lambda: orders.merge(cities, on="city", how="left"),
    "group by a string": lambda: orders.groupby("city", sort=False).agg(AGGREGATES),
    "group by an integer": lambda: orders.groupby("customer", sort=False).agg(AGGREGATES),
    "count-distinct and median": lambda: orders.groupby("city", sort=False).agg(
        x=("customer", "nunique"), median=("price", "median")
    ),
    "distinct": lambda: orders.drop_duplicates("customer"),
    "rank": lambda: orders.assign(x=orders.groupby("city", sort=False)["customer"].rank(method="min")),
    "rolling sum": lambda: orders.assign(
        x=orders.groupby("city", sort=False)["count"].rolling(7, min_periods=1).sum().droplevel(0)
    ),
    "top 3 of each group": lambda: orders.sort_values("price").groupby("city", sort=False).head(3),
    "pivot": lambda: orders.pivot_table("id", "customer", "count", "sum", sort=False).reset_index(),
    "melt": lambda: orders.melt("id", ["customer", "count"]),
}

# Polars is asked for the order that cypherframe promises, so that the results can be compared.
left = polars.read_parquet(f"{sys.argv[1]}/orders.parquet")
people = polars.read_parquet(f"{sys.argv[1]}/customers.parquet")
towns = left.group_by("city", maintain_order=True).len("orders")
SUMS = [polars.col("id").sum(), polars.col("price").mean(), polars.col("count").max()]
POLARS: dict[str, Callable[[], Any]] = {
    "filter": lambda: left.filter((polars.col("price") > 20) & (polars.col("count") < 7)),
    "derive a number": lambda: left.with_columns(x=polars.col("count") * 2 + polars.col("id")),
    "sort by a float": lambda: left.sort("price", nulls_last=True, maintain_order=True),
    "sort by a string and an integer": lambda: left.sort(
        "city", "customer", descending=[False, True], maintain_order=True
    ),
    "join on an integer": lambda: left.join(people, on="customer", maintain_order="left"),
    "join on a string": lambda: left.join(towns, on="city", how="left", maintain_order="left"),
    "group by a string": lambda: left.group_by("city", maintain_order=True).agg(SUMS),
    "group by an integer": lambda: left.group_by("customer", maintain_order=True).agg(SUMS),
    "count-distinct and median": lambda: left.group_by("city", maintain_order=True).agg(
        x=polars.col("customer").n_unique(), median=polars.col("price").median()
    ),
    "distinct": lambda: left.unique("customer", keep="first", maintain_order=True),
    "rank": lambda: left.with_columns(x=polars.col("customer").rank("min").over("city")),
    "rolling sum": lambda: left.with_columns(x=polars.col("count").rolling_sum(7, min_samples=1).over("city")),
    "top 3 of each group": lambda: left.sort("price", nulls_last=True, maintain_order=True).filter(
        polars.int_range(polars.len()).over("city") < 3
    ),
    "pivot": lambda: left.pivot("count", index="customer", values="id", aggregate_function="sum"),
    "melt": lambda: left.unpivot(["customer", "count"], index="id"),
}

for line in sys.stdin:
    library, checked, any_order, name = line.strip().split(" ", 3)
    start = time.perf_counter()
    result = {"pandas": PANDAS, "polars": POLARS}[library][name]()
    seconds = time.perf_counter() - start
    numbers = result[checked].to_numpy().astype(numpy.uint64)
    del result
    if any_order == "true":
        numbers.sort()
    print(seconds, (numbers * numpy.arange(1, len(numbers) + 1, dtype=numpy.uint64)).sum(), flush=True)
