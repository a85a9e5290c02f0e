"""Compares an export of the air routes with the CSV files that were loaded."""

import csv
import sys

import pyarrow.parquet

folder, export = sys.argv[1:]
PARSERS = {"int": int, "double": float}


def rows(name):
    with open(f"{folder}/{name}", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            typed = {}
            for heading, cell in row.items():
                column, _, kind = heading.partition(":")
                if column in ("~id", "~from", "~to"):
                    kind = "int"
                if cell:
                    typed[column] = PARSERS.get(kind, str)(cell)
            yield typed


places = {place["~id"]: place for place in rows("nodes.csv")}
want = {}
for link in rows("edges.csv"):
    if link["~label"] == "route":
        route = want[link["~id"]] = {"rel.id": link["~id"], "rel.dist": link["dist"]}
        for side, end in (("source", "~from"), ("target", "~to")):
            for column, cell in places[link[end]].items():
                if column != "~label":
                    route[f"{side}.{column.lstrip('~')}"] = cell

got = pyarrow.parquet.read_table(export).to_pylist()
for route in got:
    route = {k: v for k, v in route.items() if v is not None and not k.startswith("<")}
    wanted = want.pop(route["rel.id"])
    assert repr(sorted(route.items())) == repr(sorted(wanted.items())), (route, wanted)
assert not want
print(len(got), "routes are equal")
