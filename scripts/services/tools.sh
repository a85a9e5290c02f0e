# shellcheck shell=bash disable=SC2154  # cache and here come from services.sh
# Programs that the tests and the linters run.

python_version=3.12.15

python_path() {
	echo "$cache/python/bin/python"
}

# python_fits tells whether the machine's Python can make an environment for the pinned packages.
python_fits() {
	python3 -c 'import ensurepip, sqlite3, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null
}

python_install() {
	local python=python3
	if [ -x "$(python_path)" ] && [ -f "$cache/python/requirements.txt" ]; then
		[ "$(<"$here/requirements.txt")" = "$(<"$cache/python/requirements.txt")" ] && return
	fi
	if ! python_fits; then
		conda_install "$cache/python-$python_version" "python=$python_version"
		python=$cache/python-$python_version/bin/python3
		find_ca_bundle
		if [ -n "$ca_bundle" ]; then local -x PIP_CERT=${PIP_CERT:-$ca_bundle}; fi
	fi
	echo "Installing Python packages, once." >&2
	"$python" -m venv --clear "$cache/python"
	"$(python_path)" -m pip install --quiet --disable-pip-version-check -r "$here/requirements.txt" >&2
	cp "$here/requirements.txt" "$cache/python/"
}

golangci_version=v2.15.0

golangci_path() {
	echo "$cache/golangci-lint-$golangci_version/golangci-lint"
}

golangci_install() {
	[ -x "$(golangci_path)" ] && return
	on_path go || die "go is not on the PATH: install Go 1.26 or later."
	echo "Building golangci-lint, once." >&2
	GOBIN=$(dirname "$(golangci_path)") \
		go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"
}

cypher_shell_version=5.26.30

cypher_shell_path() {
	echo "$cache/cypher-shell-$cypher_shell_version/cypher-shell"
}

cypher_shell_install() {
	local folder=$cache/cypher-shell-$cypher_shell_version
	java_install 17 21
	maven_jars "$folder" "$(dependency org.neo4j cypher-shell $cypher_shell_version)"
	printf '#!/usr/bin/env bash\nexec %q -XX:TieredStopAtLevel=1 -cp %q org.neo4j.shell.Main "$@"\n' \
		"$java" "$folder/*" >"$(cypher_shell_path)"
	chmod +x "$(cypher_shell_path)"
}
