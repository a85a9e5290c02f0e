"""Runs each statement on the tables t and u of each folder, and leaves the results there."""

import json
import sys

import duckdb

statements = json.loads(sys.argv[1])
for folder in sys.argv[2:]:
    db = duckdb.connect()
    for table in "tu":
        db.read_parquet(f"{folder}/{table}.parquet").create(table)
    for i, statement in enumerate(statements):
        db.sql(statement).write_parquet(f"{folder}/{i}.parquet")
