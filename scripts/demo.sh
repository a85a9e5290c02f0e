#!/usr/bin/env bash
# Loads a small graph and reads it back. It touches only the label DemoIsland and the type DEMO_FERRY.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

own_server=
if [ -z "${NEO4J_URI:-}" ]; then
	echo "Starting a local Neo4j."
	scripts/services.sh start demo
	NEO4J_URI=$(scripts/services.sh url demo)
	export NEO4J_URI
	own_server=yes
fi
output=${1:-demo-output}
mkdir -p "$output"

step() {
	printf '\n$ cypherframe %s\n' "$*"
	cypherframe "$@"
}

step write nodes examples/demo/islands.csv --label DemoIsland --key id
step write relationships examples/demo/ferries.csv --type DEMO_FERRY --key line \
	--source DemoIsland --source-key id=from --target DemoIsland --target-key id=to
step read nodes DemoIsland --columns name,people,area,founded,tags --order-by name
step read relationships DEMO_FERRY -o "$output/ferries.parquet"
step show "$output/ferries.parquet" --columns source.name,target.name,rel.line,rel.departs,rel.takes

printf '\nTry next:\n'
echo "  export PATH=\"\$PWD/bin:\$PATH\"${own_server:+ NEO4J_URI=$NEO4J_URI}"
cat <<'NEXT'
  cypherframe schema
  cypherframe read query 'MATCH (i:DemoIsland)-[f]->() RETURN i.name AS island, count(f) AS ferries'
  cypherframe write nodes YOUR.csv --label Thing --key id --dry-run
  go run ./examples/quickstart
NEXT
if [ -n "$own_server" ]; then echo "The server keeps running until: make stop"; fi
