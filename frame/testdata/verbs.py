"""Writes random tables t and u into each folder, and beside them what DuckDB or Polars makes of each case."""

import datetime
import decimal
import json
import math
import random
import sys
from typing import Any

import duckdb
import polars
import pyarrow
import pyarrow.parquet

TEXTS = ["", "a", "A", "ab-12", "é-7", "a long shared start, 1", "a long shared start, 2"]


def table(r: random.Random, rows: int) -> Any:
    def cells(kind: Any, make: Any) -> Any:
        return pyarrow.array([None if r.random() < 0.15 else make() for _ in range(rows)], kind)

    start = datetime.datetime(2018, 10, 25, tzinfo=datetime.UTC)  # Sao Paulo skips a midnight ten days later
    return pyarrow.table(
        {
            "i": pyarrow.array(range(rows), pyarrow.int64()),
            "k": cells(pyarrow.int64(), lambda: r.choice([0, 0, 0, r.randrange(-3, 12)])),
            "n": cells(pyarrow.int32(), lambda: r.randrange(-500, 500)),
            "s": cells(pyarrow.string(), lambda: r.choice(TEXTS)),
            "x": cells(pyarrow.float64(), lambda: r.uniform(-50, 50)),
            "f": cells(pyarrow.float64(), lambda: math.nan if r.random() < 0.06 else r.randrange(-8, 8) / 2),
            "b": cells(pyarrow.bool_(), lambda: r.random() < 0.5),
            "m": cells(pyarrow.decimal128(12, 2), lambda: decimal.Decimal(r.randrange(-9999, 9999)) / 100),
            "d": cells(pyarrow.date32(), lambda: datetime.date(1969, 1, 1) + datetime.timedelta(r.randrange(1500))),
            "z": cells(pyarrow.timestamp("us", "UTC"), lambda: start + datetime.timedelta(0, r.randrange(3_000_000))),
        }
    )


cases = json.loads(sys.argv[1])
for seed, (folder, rows) in enumerate(json.loads(sys.argv[2]).items()):
    r = random.Random(seed)
    db = duckdb.connect(config={"threads": 1})
    db.sql("SET TimeZone = 'UTC'")
    frames = {}
    for name, size in {"t": rows, "u": rows // 3 + 2}.items():
        pyarrow.parquet.write_table(table(r, size), f"{folder}/{name}.parquet", row_group_size=50)
        db.read_parquet(f"{folder}/{name}.parquet").create(name)
        frames[name] = polars.read_parquet(f"{folder}/{name}.parquet")
    for i, case in enumerate(cases):
        if case.startswith("t."):
            eval(case, {"pl": polars, "c": polars.col, **frames}).write_parquet(f"{folder}/{i}.parquet")
        else:
            db.sql(case).write_parquet(f"{folder}/{i}.parquet")
