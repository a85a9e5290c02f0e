#!/usr/bin/env bash
# Starts the test servers, runs "go test" with the given arguments, and says which tests had to be skipped.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

servers=(neo4j-5 neo4j-4 neo4j-2026 neo4j-small opensearch s3 gcs azure postgres mysql gremlin kafka temporal)
skipped=()

# Under CI=true nothing is skipped: what is missing is a failure.
if [ "${CI:-}" = true ] || scripts/services.sh install mariadb; then
	servers+=(mariadb)
else
	skipped+=("MariaDB, which is not installed")
fi
for data in air-routes chinook parquet-testing spark-connector; do
	if [ "${CI:-}" != true ] && [ ! -d "../shared/data/$data" ]; then
		skipped+=("the public data set ../shared/data/$data, which is not there")
	fi
done

# Some tests start the import servers themselves, and must not have to download anything.
scripts/services.sh install python cypher-shell "${servers[@]}" import-5 import-2026
echo "Starting the test servers. They keep running until: make stop"
scripts/services.sh start "${servers[@]}"

# An example in the docs runs python3.
PATH=$(dirname "$(scripts/services.sh path python)"):$PATH

status=0
# Many packages spend most of their time waiting for a server, so more run at once than there are cores.
go test -vet=off -count=1 -p 4 -timeout 60m "$@" || status=$?
# Without -v, "go test" prints "ok" for a package whose tests were skipped.
if [ ${#skipped[@]} -gt 0 ]; then printf 'SKIPPED: the tests that need %s.\n' "${skipped[@]}"; fi
if [ "${CYPHERFRAME_TESTS:-}" = usual ]; then echo 'SKIPPED: the long tests. To run them too: make test LONG=1'; fi
exit $status
