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
    "sort by a float": lambda: orders.sort_values("price"),
    "sort by a string and an integer": lambda: orders.sort_values(["city", "customer"], ascending=[True, False]),
    "join on an integer": lambda: orders.merge(customers, on="customer"),
    "join on a string": lambda: orders.merge(cities, on="city", how="left"),
    "group by a string": lambda: orders.groupby("city", sort=False).agg(AGGREGATES),
    "group by an integer": lambda: orders.groupby("customer", sort=False).agg(AGGREGATES),
}

# Polars is asked for the order that cypherframe promises, so that the results can be compared.
left = polars.read_parquet(f"{sys.argv[1]}/orders.parquet")
people = polars.read_parquet(f"{sys.argv[1]}/customers.parquet")
towns = left.group_by("city", maintain_order=True).len("orders")
SUMS = [polars.col("id").sum(), polars.col("price").mean(), polars.col("count").max()]
POLARS: dict[str, Callable[[], Any]] = {
    "filter": lambda: left.filter((polars.col("price") > 20) & (polars.col("count") < 7)),
    "sort by a float": lambda: left.sort("price", nulls_last=True, maintain_order=True),
    "sort by a string and an integer": lambda: left.sort(
        "city", "customer", descending=[False, True], maintain_order=True
    ),
    "join on an integer": lambda: left.join(people, on="customer", maintain_order="left"),
    "join on a string": lambda: left.join(towns, on="city", how="left", maintain_order="left"),
    "group by a string": lambda: left.group_by("city", maintain_order=True).agg(SUMS),
    "group by an integer": lambda: left.group_by("customer", maintain_order=True).agg(SUMS),
}

for line in sys.stdin:
    library, name = line.strip().split(" ", 1)
    start = time.perf_counter()
    result = {"pandas": PANDAS, "polars": POLARS}[library][name]()
    seconds = time.perf_counter() - start
    ids = result["id"].to_numpy().astype(numpy.uint64)
    del result
    print(seconds, (ids * numpy.arange(1, len(ids) + 1, dtype=numpy.uint64)).sum(), flush=True)
