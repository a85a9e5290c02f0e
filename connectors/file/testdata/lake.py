"""Writes Delta Lake tables and pandas' files into a folder.

Beside each table NAME it puts NAME.want, a Parquet file of what deltalake reads from it.
"""

import datetime as dt
import os
import shutil
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake


def rows(*ids: int, **more: Any) -> Any:
    return pa.table({"id": ids, "name": [f"n{i}" for i in ids], "year": [2023 + i % 2 for i in ids], **more})


def changed(name: str, **options: Any) -> None:
    write_deltalake(name, rows(1, 2, 3), **options)
    DeltaTable(name).update(new_values={"name": "new"}, predicate="id = 1")
    DeltaTable(name).delete("id = 3")


def checkpointed(name: str) -> Path:
    changed(name, partition_by=["year"])
    DeltaTable(name).create_checkpoint()
    write_deltalake(name, rows(4, 5), mode="append")
    DeltaTable(name).delete("id = 2")
    log = Path(name, "_delta_log")
    for version in range(3):
        (log / f"{version:020}.json").unlink()
    (log / "_last_checkpoint").unlink()
    return log / f"{2:020}.checkpoint.parquet"


def tables() -> None:
    changed("plain", configuration={"delta.enableChangeDataFeed": "true"})
    changed("years", partition_by=["year"])
    changed("emptied")
    DeltaTable("emptied").delete()
    checkpointed("checkpoint")

    whole = checkpointed("parts")
    actions = pq.read_table(whole)
    for i, part in enumerate([actions[:3], actions[3:]], 1):
        pq.write_table(part, whole.with_name(f"{2:020}.checkpoint.{i:010}.{2:010}.parquet"))
    pq.write_table(actions[:1], whole.with_name(f"{4:020}.checkpoint.{1:010}.{2:010}.parquet"))  # lacks a part
    whole.unlink()

    write_deltalake("grown", rows(1, at=[{"x": 1}]))
    write_deltalake("grown", rows(2, at=[{"x": 2, "y": "b"}], tags=[["a"]]), mode="append", schema_mode="merge")
    write_deltalake("grown", rows(3, gone=[1.5]), mode="append", schema_mode="merge")
    DeltaTable("grown").delete("id = 3")
    write_deltalake("replaced", rows(1))
    write_deltalake("replaced", pa.table({"id": [2], "year": ["MMXX"]}), mode="overwrite", schema_mode="overwrite")

    moment = dt.datetime(2024, 3, 25, 1, 2, 3, 456)
    typed = {
        "code": ["007", "12", None],
        "text": ["a/b=c d+e%20", "é:#?*", None],
        "small": pa.array([-1, 2, None], pa.int16()),
        "single": pa.array([0.1, 2, None], pa.float32()),
        "price": pa.array([Decimal("1.10"), Decimal(20), None], pa.decimal128(5, 2)),
        "flag": [True, False, None],
        "day": [moment.date(), dt.date(1900, 1, 1), None],
        "local": [moment, dt.datetime(1970, 1, 1), None],
        "instant": pa.array([moment, dt.datetime(1970, 1, 1), None], pa.timestamp("us", "UTC")),
    }
    write_deltalake("typed", pa.table({**typed, "id": [1, 2, 3]}), partition_by=list(typed))
    shutil.copytree("typed", "typed_checkpoint")
    DeltaTable("typed_checkpoint").create_checkpoint()

    for name in os.listdir():
        pq.write_table(DeltaTable(name).to_pyarrow_table(), f"{name}.want")


def indexes() -> None:
    def save(name: str, table: Any) -> None:
        pq.write_table(table, f"{name}.parquet", row_group_size=2)
        with pa.ipc.new_file(f"{name}.arrow", table.schema) as out:
            out.write_table(table, max_chunksize=2)

    def indexed(*span: int, name: Any = None) -> Any:
        index = pd.RangeIndex(*span, name=name)
        return pa.Table.from_pandas(pd.DataFrame({"v": [10 * i for i in index]}, index=index))

    save("named", indexed(10, 12, name="id"))
    save("falling", indexed(9, 0, -2, name="id"))
    save("number", indexed(2, name=7))
    save("default", indexed(2))
    save("column", indexed(1, 3, name="v"))
    save("stale", indexed(10, 14, name="id")[1:])
    save("chunk1", indexed(2))
    save("chunk2", indexed(2, 4))
    save("mixed1", indexed(1, 3, name="id"))
    save("mixed2", pa.Table.from_pandas(pd.DataFrame({"v": [70, 80, 50]}, index=pd.Index([7, 8, 5], name="id"))))


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    {"tables": tables, "indexes": indexes}[sys.argv[1]]()
    os._exit(0)  # deltalake's threads can abort an orderly exit
