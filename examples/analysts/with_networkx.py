"""Opens an export as a NetworkX graph: with_networkx.py FOLDER

It takes any export whose tables have ids. Give that of a SQL database --dense-ids.
"""

import sys
from pathlib import Path
from typing import Any

import networkx as nx
from pyarrow import csv, parquet


def rows(file: Path) -> list[dict[str, Any]]:
    if file.suffix == ".csv":
        lines = csv.ParseOptions(newlines_in_values=True)
        nulls = csv.ConvertOptions(null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False)
        table = csv.read_csv(file, parse_options=lines, convert_options=nulls)
    else:
        table = parquet.read_table(file)
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_pylist()]


def open_graph(folder: Path) -> Any:
    """Each node and edge has its properties, and the name of its file in <table>."""
    graph = nx.MultiDiGraph()
    for file in sorted([*folder.glob("*.parquet"), *folder.glob("*.csv")]):
        for row in rows(file):
            own = {"<table>": file.stem}
            if "<id>" in row:
                graph.add_nodes_from([(row.pop("<id>"), own | row)])
            else:
                own |= {name.removeprefix("rel."): value for name, value in row.items() if name.startswith("rel.")}
                graph.add_edges_from([(row["<source.id>"], row["<target.id>"], own)])
    return graph


if __name__ == "__main__":
    g = open_graph(Path(sys.argv[1]))
    parts = nx.number_weakly_connected_components(g)
    print(f"nodes: {g.number_of_nodes()}, edges: {g.number_of_edges()}, connected parts: {parts}")
