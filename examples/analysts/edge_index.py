"""Gives an export with dense ids as the arrays that PyTorch Geometric and DGL take: edge_index.py FOLDER"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pyarrow import parquet


def load(folder: Path) -> tuple[dict[str, int], dict[tuple[str, str, str], Any]]:
    """Gives the count of each label, and for each (source, type, target) an array of the shape (2, edges)."""
    listed = json.loads((folder / "dense.json").read_text(encoding="utf-8"))
    counts = {nodes["label"]: nodes["count"] for nodes in listed["nodes"]}
    edges = {}
    for entry in listed["relationships"]:
        ends = parquet.read_table(folder / entry["file"], columns=["<source.index>", "<target.index>"])
        edges[entry["source"], entry["type"], entry["target"]] = np.stack([end.to_numpy() for end in ends.columns])
    return counts, edges


if __name__ == "__main__":
    node_counts, edge_indices = load(Path(sys.argv[1]))
    print(node_counts)
    for triple, edge_index in edge_indices.items():
        print(triple, edge_index.shape)
