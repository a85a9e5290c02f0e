"""Passes an Arrow stream from standard input to standard output, through the library that the argument names."""

import sys

import duckdb
import polars
import pyarrow

if sys.argv[1] == "polars":
    polars.read_ipc_stream(sys.stdin.buffer.read()).write_ipc_stream(sys.stdout.buffer)
else:
    rows = pyarrow.ipc.open_stream(sys.stdin.buffer)
    table = pyarrow.table(duckdb.sql("SELECT * FROM rows")) if sys.argv[1] == "duckdb" else rows.read_all()
    with pyarrow.ipc.new_stream(sys.stdout.buffer, table.schema) as writer:
        writer.write_table(table)
