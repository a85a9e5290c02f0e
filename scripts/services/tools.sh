# shellcheck shell=bash disable=SC2154  # cache and here come from services.sh
# Programs that the tests and the linters run.

python_path() {
	echo "$cache/python/bin/python"
}

python_install() {
	cmp -s "$here/requirements.txt" "$cache/python/requirements.txt" && return
	need python3 "Python 3.11 or later"
	echo "Installing Python packages, once." >&2
	python3 -m venv "$cache/python"
	"$(python_path)" -m pip install --quiet --disable-pip-version-check -r "$here/requirements.txt" >&2
	cp "$here/requirements.txt" "$cache/python/"
}

golangci_version=v2.15.0

golangci_path() {
	echo "$cache/golangci-lint-$golangci_version/golangci-lint"
}

golangci_install() {
	[ -x "$(golangci_path)" ] && return
	need go "Go 1.26 or later"
	echo "Building golangci-lint, once." >&2
	GOBIN=$(dirname "$(golangci_path)") go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"
}
