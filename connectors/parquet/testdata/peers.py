"""What pyarrow and DuckDB read and write, for the Go tests to compare with."""

import datetime
import decimal
import json
import sys
import uuid
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def to_arrow(folder: str, *files: str) -> None:
    """Stores pyarrow's reading of each file in the folder, as an Arrow stream."""
    for file in files:
        table = pq.ParquetFile(file, page_checksum_verification=True).read()
        with pa.ipc.new_stream(str(Path(folder, Path(file).name)), table.schema) as out:
            out.write_table(table)


def query(*statements: str) -> None:
    """Prints, for each statement, the first two columns of DuckDB's rows as text."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET TimeZone = 'UTC'")
    results = [db.execute(statement).fetchall() for statement in statements]
    print(json.dumps([[" ".join(map(str, r[:2])) for r in rows] for rows in results]))


def sample(rows: int) -> Any:
    def column(kind: Any, make: Any) -> Any:
        return pa.array([None if i % 7 == 3 else make(i) for i in range(rows)], kind)

    def cents(i: int) -> decimal.Decimal:
        return decimal.Decimal(i * 37 - 900) / 100

    point = pa.struct([("a", pa.list_(pa.string())), ("b", pa.float64())])
    return pa.table(
        {
            "bool": column(pa.bool_(), lambda i: i % 3 == 0),
            "int8": column(pa.int8(), lambda i: i % 256 - 128),
            "uint16": column(pa.uint16(), lambda i: 65535 - i),
            "uint64": column(pa.uint64(), lambda i: 2**64 - 1 - i),
            "int": column(pa.int64(), lambda i: (i - 50) ** 5),
            "float": column(pa.float32(), lambda i: i / 3),
            "text": column(pa.string(), lambda i: "é" * (i % 9) + str(i // 4)),
            "bytes": column(pa.binary(), lambda i: bytes([i % 256]) * (i % 3)),
            "uuid": column(pa.uuid(), lambda i: uuid.UUID(int=i**9).bytes),
            "small": column(pa.decimal128(9, 2), cents),
            "large": column(pa.decimal256(50, 2), cents),
            "date": column(pa.date32(), lambda i: i * 100 - 5000),
            "time": column(pa.time32("ms"), lambda i: i * 1001),
            "local": column(pa.timestamp("ns"), lambda i: (i - 50) * 10**15 + i),
            "zoned": column(pa.timestamp("us", "Asia/Tokyo"), lambda i: i * 10**13),
            "span": column(pa.duration("us"), lambda i: datetime.timedelta(i - 9, i)),
            "null": pa.nulls(rows),
            "lists": column(
                pa.list_(pa.list_(pa.int32())),
                lambda i: [None, [], [i, None] * (i % 40)][: i % 4],
            ),
            "structs": column(
                pa.list_(point),
                lambda i: [{"a": ["x"] * (i % 3), "b": i}, None, {}][: i % 4],
            ),
            "map": column(
                pa.map_(pa.string(), pa.int64()),
                lambda i: [("a", i), ("b", None)][: i % 3],
            ),
        },
        metadata={"owner": "harbour office"},
    )


def write(folder: str) -> None:
    """Writes one table in many of the ways that the format allows."""
    delta = {
        "int": "DELTA_BINARY_PACKED",
        "text": "DELTA_BYTE_ARRAY",
        "bytes": "DELTA_LENGTH_BYTE_ARRAY",
        "uuid": "DELTA_BYTE_ARRAY",
        "float": "BYTE_STREAM_SPLIT",
        "date": "BYTE_STREAM_SPLIT",
        "bool": "RLE",
    }
    small = {"data_page_size": 64, "write_batch_size": 9, "row_group_size": 170}
    ways: dict[str, dict[str, Any]] = {
        "v2": {"data_page_version": "2.0", **small},
        "fallback": {"dictionary_pagesize_limit": 100, **small},
        "delta": {
            "use_dictionary": False,
            "column_encoding": delta,
            "compression": "none",
        },
        "legacy": {
            "use_deprecated_int96_timestamps": True,
            "use_compliant_nested_type": False,
            "store_decimal_as_integer": True,
            "store_schema": False,
        },
        "bare": {"store_schema": False},
    }
    for codec in ("none", "snappy", "gzip", "brotli", "lz4", "zstd"):
        ways[codec] = {"compression": codec}
    table = sample(400)
    for name, options in ways.items():
        pq.write_table(table, Path(folder, name + ".parquet"), **options)

    rows = """SELECT i, i / 7 AS f, 'n' || i % 50 AS s, md5(i::TEXT)::UUID AS u,
        (i / 8)::DECIMAL(12, 3) AS d, range(i % 4) AS l, MAP {'k': i} AS m,
        {'a': nullif(i % 3, 0)} AS t, 'a'::ENUM ('a', 'b') AS e FROM range(5000) r(i)"""
    for version in ("v1", "v2"):
        file = Path(folder, f"duckdb-{version}.parquet")
        duckdb.execute(f"COPY ({rows}) TO '{file}' (PARQUET_VERSION {version})")


def write_int96(folder: str) -> None:
    """Writes legacy timestamps that need nanoseconds, or a year beyond their range."""
    stamps = {
        "fine": pa.array([1, 2], pa.timestamp("ns")),
        "plain": pa.array([1], pa.timestamp("s")),
        "far": pa.array([253402300799], pa.timestamp("s")),
    }
    for name, values in stamps.items():
        pq.write_table(
            pa.table({"at": values}),
            Path(folder, name + ".parquet"),
            use_deprecated_int96_timestamps=True,
            use_dictionary=False,
            compression="none",
        )


if __name__ == "__main__":
    commands: dict[str, Any] = {
        f.__name__: f for f in (to_arrow, query, write, write_int96)
    }
    commands[sys.argv[1]](*sys.argv[2:])
