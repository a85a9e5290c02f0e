#!/usr/bin/env bash
# Installs, starts and stops what the demo, the tests and the benchmarks need.
# Everything lives in one cache folder outside the checkout and listens on 127.0.0.1 only.
# Tests ask for "status", "url" and "path" hundreds of times, so those actions start no other process.
set -euo pipefail

here=${BASH_SOURCE[0]}
[[ $here == /* ]] || here=$PWD/$here
here=${here%/*}
cache=${CYPHERFRAME_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cypherframe}
[[ $cache == /* ]] || cache=$PWD/$cache

servers=(demo neo4j-5 neo4j-4 neo4j-2026 neo4j-small import-5 import-2026 bench bench-source
	s3 gcs azure postgres mysql mariadb gremlin kafka opensearch temporal)

usage() {
	cat >&2 <<USAGE
usage: scripts/services.sh ACTION NAME...

  install  downloads what is missing into $cache
  start    installs if need be, and returns once the server answers
  stop     stops the server
  kill     stops the server as a crash would
  reset    stops the server and deletes its data
  import   resets a Neo4j server, and fills it with the offline importer from import.args in this folder
  status   says whether the server is running
  url      prints the server's address
  path     prints a server's folder or a tool's program

servers: ${servers[*]}
         (stop and status also take: all)
tools:   python golangci-lint cypher-shell
USAGE
	exit 2
}

# shellcheck source=scripts/services/common.sh
. "$here/services/common.sh"
# shellcheck source=scripts/services/java.sh
. "$here/services/java.sh"
# shellcheck source=scripts/services/neo4j.sh
. "$here/services/neo4j.sh"
# shellcheck source=scripts/services/gremlin.sh
. "$here/services/gremlin.sh"
# shellcheck source=scripts/services/kafka.sh
. "$here/services/kafka.sh"
# shellcheck source=scripts/services/s3.sh
. "$here/services/s3.sh"
# shellcheck source=scripts/services/gcs.sh
. "$here/services/gcs.sh"
# shellcheck source=scripts/services/azure.sh
. "$here/services/azure.sh"
# shellcheck source=scripts/services/sql.sh
. "$here/services/sql.sh"
# shellcheck source=scripts/services/opensearch.sh
. "$here/services/opensearch.sh"
# shellcheck source=scripts/services/temporal.sh
. "$here/services/temporal.sh"
# shellcheck source=scripts/services/tools.sh
. "$here/services/tools.sh"

# find_prefix NAME sets prefix, with which the functions that look after NAME begin.
find_prefix() {
	case $1 in
	demo | bench | bench-source | neo4j-4 | neo4j-5 | neo4j-2026 | neo4j-small | import-5 | import-2026) prefix=neo4j ;;
	python | s3 | gcs | azure | postgres | mysql | mariadb | gremlin | kafka | opensearch | temporal) prefix=$1 ;;
	golangci-lint) prefix=golangci ;;
	cypher-shell) prefix=cypher_shell ;;
	*) usage ;;
	esac
}

defined() {
	declare -F "$1" >/dev/null
}

# signal NAME [SIGNAL] tells a server to stop, if it is running.
signal() {
	local gentle=TERM
	# After TERM, PostgreSQL would wait for its clients.
	[ "$1" = postgres ] && gentle=INT
	if running "$1"; then kill "-${2:-$gentle}" "$pid"; fi
}

# await_exit NAME gives a server a minute to stop, and then kills it.
await_exit() {
	local deadline=$((SECONDS + 60))
	while running "$1"; do
		if [ $SECONDS -ge $deadline ]; then
			kill -KILL "$pid"
			return
		fi
		sleep 0.1
	done
}

reset() {
	# The data is about to go, so Neo4j need not spend seconds on saving it.
	if [ "$prefix" = neo4j ]; then signal "$1" KILL; else signal "$1"; fi
	await_exit "$1"
	rm -rf "${cache:?}/run/$1"
}

[ $# -ge 2 ] || usage
action=$1
shift
if [[ $1 == all && ($action == stop || $action == status) ]]; then set -- "${servers[@]}"; fi

for name; do
	find_prefix "$name"
	case $action in
	install) "${prefix}_install" "$name" ;;
	start)
		if ! running "$name"; then
			"${prefix}_install" "$name"
			if defined "${prefix}_launch"; then "${prefix}_launch" "$name"; fi
		fi
		;;
	stop) signal "$name" ;;
	kill) signal "$name" KILL ;;
	reset) reset "$name" ;;
	import)
		[ "$prefix" = neo4j ] || usage
		reset "$name"
		neo4j_import "$name"
		;;
	status) if running "$name"; then echo "$name: running, process $pid"; else echo "$name: stopped"; fi ;;
	url | path)
		defined "${prefix}_$action" || usage
		"${prefix}_$action" "$name"
		;;
	*) usage ;;
	esac
done

# Servers start and stop side by side, and are awaited afterwards.
for name; do
	find_prefix "$name"
	case $action in
	start) if defined "${prefix}_await"; then "${prefix}_await" "$name"; fi ;;
	stop | kill) await_exit "$name" ;;
	esac
done
