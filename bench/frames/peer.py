"""Runs in pandas each operation that a line of input names, and prints its seconds and a checksum."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy
import pandas

orders = pandas.read_parquet(f"{sys.argv[1]}/orders.parquet")
customers = pandas.read_parquet(f"{sys.argv[1]}/customers.parquet")
cities = orders.groupby("city", sort=False).size().reset_index(name="orders")
AGGREGATES = {"id": "sum", "price": "mean", "count": "max"}
OPERATIONS: dict[str, Callable[[], Any]] = {
    "filter": lambda: orders[(orders["price"] > 20) & (orders["count"] < 7)],
    "sort by a float": lambda: orders.sort_values("price"),
    "sort by a string and an integer": lambda: orders.sort_values(["city", "customer"], ascending=[True, False]),
    "join on an integer": lambda: orders.merge(customers, on="customer"),
    "join on a string": lambda: orders.merge(cities, on="city", how="left"),
    "group by a string": lambda: orders.groupby("city", sort=False).agg(AGGREGATES),
    "group by an integer": lambda: orders.groupby("customer", sort=False).agg(AGGREGATES),
}

for line in sys.stdin:
    start = time.perf_counter()
    result = OPERATIONS[line.strip()]()
    seconds = time.perf_counter() - start
    ids = result["id"].to_numpy(dtype=numpy.uint64)
    del result
    print(seconds, (ids * numpy.arange(1, len(ids) + 1, dtype=numpy.uint64)).sum(), flush=True)
