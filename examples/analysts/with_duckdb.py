"""Runs SQL on an export, with a view for each file: with_duckdb.py FOLDER QUERY"""

import sys
from pathlib import Path

import duckdb


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect()
    for file in folder.glob("*.parquet"):
        db.read_parquet(str(file)).create_view(file.stem)
    for file in folder.glob("*.csv"):
        # An empty cell is null, and "" is an empty text.
        db.read_csv(str(file), header=True, sep=",", sample_size=-1, allow_quoted_nulls=False).create_view(file.stem)
    return db


if __name__ == "__main__":
    for row in connect(Path(sys.argv[1])).sql(sys.argv[2]).fetchall():
        print(*row, sep="\t")
