#!/usr/bin/env bash
# Runs every linter and type checker. "make lint" installs them first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

python_tools=$(dirname "$(scripts/services.sh path python)")

go mod tidy -diff
go vet ./...
"$(scripts/services.sh path golangci-lint)" run ./...
"$python_tools/shellcheck" --external-sources .ci/run scripts/*.sh scripts/services/*.sh

"$python_tools/ruff" check --no-cache .
find . -name '*.py' -not -path '*/testdata/*' \
	-exec "$python_tools/mypy" --strict --ignore-missing-imports --cache-dir=/dev/null {} +
