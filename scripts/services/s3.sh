# shellcheck shell=bash disable=SC2154  # cache comes from services.sh
# SeaweedFS, from conda-forge, for its S3 API. The key is test, the secret test-secret, and the bucket lake.

s3_version=4.18 s3_port=18333

s3_install() {
	conda_install "$cache/seaweedfs-$s3_version" "seaweedfs=$s3_version"
}

s3_launch() {
	local home=$cache/run/s3
	require_free_port $s3_port
	# It holds only what tests have left.
	rm -rf "$home"
	mkdir -p "$home/data"
	cat >"$home/keys.json" <<JSON
{"identities": [
	{"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test-secret"}], "actions": ["Admin"]}
]}
JSON
	spawn s3 "$cache/seaweedfs-$s3_version/bin/weed" -logtostderr server -dir="$home/data" \
		-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
		-master.port=19333 -master.volumeSizeLimitMB=64 \
		-volume.port=18080 -volume.max=100 -volume.preStopSeconds=0 \
		-filer.port=18888 -filer.localSocket="$home/filer.sock" \
		-s3 -s3.port=$s3_port -s3.port.iceberg=0 -s3.config="$home/keys.json" -s3.localSocket="$home/s3.sock"
}

s3_ask() {
	curl -fso /dev/null --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u test:test-secret "$@"
}

s3_has_bucket() {
	s3_ask -X PUT "$(s3_url)/lake" || true # once the bucket is there, this is refused
	s3_ask "$(s3_url)/lake"
}

s3_await() {
	on_path curl || die "curl is not on the PATH: install it."
	await s3 s3_has_bucket
}

s3_url() {
	echo "http://127.0.0.1:$s3_port"
}
