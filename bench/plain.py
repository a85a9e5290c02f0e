"""The plain loop in Python, on the driver with its Rust extension. It takes the arguments of bench/plain."""

import os
import sys
from typing import Any

import neo4j
import pyarrow
import pyarrow.parquet

BATCH_ROWS = 5000
DATABASE = os.environ["NEO4J_DATABASE"]
TYPES = {
    "boolean": pyarrow.bool_(),
    "integer": pyarrow.int64(),
    "float": pyarrow.float64(),
    "string": pyarrow.string(),
    "string[]": pyarrow.list_(pyarrow.string()),
    "date": pyarrow.date32(),
}


def write(driver: Any, file: str, cypher: str, setup: str = "") -> None:
    if setup:
        driver.execute_query(setup, database_=DATABASE)
    for batch in pyarrow.parquet.ParquetFile(file).iter_batches(BATCH_ROWS):
        driver.execute_query(cypher, rows=batch.to_pylist(), database_=DATABASE)


def read(driver: Any, file: str, cypher: str, types: str) -> None:
    pairs = [pair.split(":") for pair in types.split(",")]
    schema = pyarrow.schema([(name, TYPES[kind]) for name, kind in pairs])
    properties = schema.names[2:]
    with (
        driver.session(database=DATABASE) as session,
        pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        result = session.run(cypher, part=0, parts=1)
        while rows := result.fetch(BATCH_ROWS):
            if schema.names[0] == "<elementId>":
                rows = [(n.element_id, list(n.labels), *map(n.get, properties)) for (n,) in rows]
            columns = [
                [day.to_native() for day in cells] if kind == "date" else cells
                for cells, (_, kind) in zip(zip(*rows), pairs)
            ]
            writer.write_batch(pyarrow.record_batch(columns, schema=schema))


with neo4j.GraphDatabase.driver(os.environ["NEO4J_URI"]) as connection:
    if sys.argv[1] == "read":
        read(connection, *sys.argv[3:])
    else:
        write(connection, *sys.argv[3:])
