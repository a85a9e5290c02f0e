#!/usr/bin/env bash
# Runs each fuzzer for a time, such as 1m. Go keeps a finding in testdata, where every later test run tries it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

grep -rEo --include='*_test.go' '^func Fuzz\w+' . | while IFS=: read -r file declaration; do
	echo "${declaration#func }"
	go test -vet=off "$(dirname "$file")" -run '^$' -fuzz "^${declaration#func }\$" \
		-fuzztime "$1" -fuzzminimizetime 20x </dev/null
done
