"""Writes small files that unpack to a great deal, and some honest ones with large pages, to a folder."""
import os
import sys

import duckdb
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet as pq

os.chdir(sys.argv[1])


def save(name, columns, **options):
    table = pa.table(columns)
    pq.write_table(table, name + ".parquet", compression="zstd", write_statistics=False, store_schema=False, **options)
    with pa.ipc.new_file(name + ".arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
        out.write_table(table)


def repeated(size, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), rows), pa.array(["x" * size]))


cell = pa.array([b"\0" * 60_000_000])
save("columns", {f"c{i}": cell for i in range(7)}, use_dictionary=False)
save("dictionary", {"a": repeated(20_000_000, 100_000)}, dictionary_pagesize_limit=1 << 30)
save("list", {"a": pa.ListArray.from_arrays([0, 9000], repeated(100_000, 9000))})
save("nulls", {"a": pa.ListArray.from_arrays([0, 30_000_000], pa.nulls(30_000_000))})
save("good-rows", {"a": pa.chunked_array([cell] * 3)}, row_group_size=1)
os.mkdir("used")
text = pa.array(["x" * 20_000_000])
pq.write_table(pa.table({"id": [1]} | {f"c{i}": text for i in range(3)}), "used/wide.parquet", compression="zstd")
pq.write_table(pa.table({"id": [1], "c0": ["x" * 60_000_000]}), "used/long.parquet", compression="zstd")
pq.write_table(pa.table({f"c{i}": ["x" * 5_000_000] for i in range(30)}), "used/many.parquet", compression="zstd")
numbers = pa.array(range(600_000)).cast(pa.int32())
sevens = pa.compute.subtract(numbers, pa.compute.multiply(pa.compute.divide(numbers, 7), 7))
pq.write_table(pa.table({"a": sevens}), "good-indices.parquet", max_rows_per_page=1 << 20)
duckdb.sql(
    "COPY (SELECT repeat(md5(i::varchar), 30) a FROM range(100000) t(i)) TO 'good-duck.parquet' (COMPRESSION zstd)"
)

text = pa.array(["x" * 500_000], pa.string_view())
_, views, data = text.buffers()
text = pa.Array.from_buffers(text.type, 10_000, [None, pa.py_buffer(views.to_pybytes()[:16] * 10_000), data])
with pa.ipc.new_file("views.arrow", pa.schema([("a", text.type)])) as out:
    out.write_table(pa.table({"a": text}))
