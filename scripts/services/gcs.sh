# shellcheck shell=bash disable=SC2154  # cache comes from services.sh
# fake-gcs-server, built by Go, for the API of Google Cloud Storage. It takes no login, and has the bucket lake.

gcs_version=v1.56.1 gcs_port=14443

gcs_install() {
	[ -x "$cache/fake-gcs-server-$gcs_version/fake-gcs-server" ] && return
	on_path go || die "go is not on the PATH: install Go 1.26 or later."
	echo "Building fake-gcs-server, once." >&2
	CGO_ENABLED=0 GOBIN=$cache/fake-gcs-server-$gcs_version go install "github.com/fsouza/fake-gcs-server@$gcs_version"
}

gcs_launch() {
	local home=$cache/run/gcs
	require_free_port $gcs_port
	# Each folder of the data becomes a bucket. The objects are kept in memory, and go with the server.
	mkdir -p "$home/data/lake"
	spawn gcs "$cache/fake-gcs-server-$gcs_version/fake-gcs-server" -scheme http -host 127.0.0.1 -port $gcs_port \
		-external-url "$(gcs_url)" -public-host 127.0.0.1:$gcs_port -backend memory -data "$home/data" -log-level error
}

gcs_await() {
	on_path curl || die "curl is not on the PATH: install it."
	await gcs curl -fso /dev/null --noproxy '*' "$(gcs_url)/storage/v1/b/lake"
}

gcs_url() {
	echo "http://127.0.0.1:$gcs_port"
}
