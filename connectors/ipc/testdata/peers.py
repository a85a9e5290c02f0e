"""Writes one table as pyarrow, Polars, pandas and DuckDB do, and checks the copies that come back."""

import datetime
import decimal
import glob
import sys

import duckdb
import polars
import pyarrow as pa
import pyarrow.feather

action, folder = sys.argv[1:]
table = pa.table(
    {
        "id": [1, 2, 3],
        "text": ["a", None, "a text too long to be inline"],
        "tags": [["x", "another text too long to be inline"], None, []],
        "data": [b"\x00", None, b"b" * 20],
        "day": [datetime.date(2024, 2, 29), None, datetime.date(1, 1, 1)],
        "price": pa.array([decimal.Decimal("1.50"), None, decimal.Decimal("-2.25")], pa.decimal128(9, 2)),
        "place": [{"town": "Alder", "open": True}, None, {"town": None, "open": False}],
    }
)


def stream(name, rows, **options):
    with pa.ipc.new_stream(f"{folder}/{name}.arrows", rows.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(rows, max_chunksize=2)


def retyped(**types):
    columns = zip(table.column_names, table.columns)
    return pa.table({name: pa.array(cells.to_pylist(), types.get(name, cells.type)) for name, cells in columns})


if action == "write":
    pyarrow.feather.write_feather(table, f"{folder}/plain.arrow", compression="uncompressed")
    pyarrow.feather.write_feather(table, f"{folder}/good-lz4.feather")
    stream("good-zstd", table, compression="zstd")
    stream("good-large", retyped(text=pa.large_string(), tags=pa.large_list(pa.large_string()), data=pa.large_binary()))
    stream("good-view", retyped(text=pa.string_view(), tags=pa.list_view(pa.string_view()), data=pa.binary_view()))
    chunks = [part.combine_chunks().dictionary_encode() for part in (table["text"][:1], table["text"][1:])]
    coded = table.set_column(1, "text", pa.chunked_array(chunks))
    stream("good-dictionaries", coded)
    polars.from_arrow(table).write_ipc(f"{folder}/good-polars.arrow")
    categorical = polars.from_arrow(table).with_columns(polars.col("text").cast(polars.Categorical))
    categorical.write_ipc_stream(f"{folder}/good-polars.arrows")
    stream("good-duckdb", pa.table(duckdb.from_arrow(table)))
    stream("union", pa.table({"odd": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])}))
    stream("runs", pa.table({"odd": pa.RunEndEncodedArray.from_arrays([1], ["a"])}))
    stream("decimal32", pa.table({"odd": pa.array([decimal.Decimal(1)], pa.decimal32(5, 2))}))
else:
    copies = glob.glob(f"{folder}/*.back")
    for name in copies:
        back = pa.ipc.open_file(name).read_all()
        back.validate(full=True)
        assert back.to_pylist() == table.to_pylist(), (name, back.to_pylist())
    print(len(copies), "files are equal")
