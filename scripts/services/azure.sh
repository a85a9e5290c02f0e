# shellcheck shell=bash disable=SC2154  # cache comes from services.sh
# Azurite, from npm, for the API of Azure Blob Storage. The account is test, its key test-secret in Base64, and the
# container lake.

azurite_version=3.37.0 node_version=22.12.0 azure_port=11000

# node_install sets node_path to a PATH that has Node.js 22 or later, which Azurite needs.
node_install() {
	node_path=$PATH
	on_path npm && node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null && return
	conda_install "$cache/nodejs-$node_version" "nodejs=$node_version"
	node_path=$cache/nodejs-$node_version/bin:$PATH
}

azure_install() {
	local folder=$cache/azurite-$azurite_version
	node_install
	[ -f "$folder/installed" ] && return
	echo "Downloading Azurite from npm, once." >&2
	mkdir -p "$folder"
	find_ca_bundle
	PATH=$node_path NODE_EXTRA_CA_CERTS=${NODE_EXTRA_CA_CERTS:-$ca_bundle} npm install --prefix "$folder" \
		--loglevel error --no-audit --no-fund --no-update-notifier --ignore-scripts "azurite@$azurite_version" >&2
	touch "$folder/installed"
}

azure_launch() {
	local home=$cache/run/azure
	require_free_port $azure_port
	# It holds only what tests have left.
	rm -rf "$home"
	mkdir -p "$home/data"
	PATH=$node_path AZURITE_ACCOUNTS=test:dGVzdC1zZWNyZXQ= spawn azure \
		"$cache/azurite-$azurite_version/node_modules/.bin/azurite-blob" --disableTelemetry --silent \
		--blobHost 127.0.0.1 --blobPort $azure_port --location "$home/data"
}

# azure_has_container signs its request as "Authorize with Shared Key" in Azure's docs describes.
azure_has_container() {
	local date signature
	date=$(LC_ALL=C date -u '+%a, %d %b %Y %H:%M:%S GMT')
	signature=$(printf 'PUT\n\n\n\n\n\n\n\n\n\n\n\nx-ms-date:%s\nx-ms-version:2023-11-03\n/test/test/lake\n%s' \
		"$date" restype:container | "$openssl" dgst -sha256 -hmac test-secret -binary | "$openssl" base64)
	# Once the container is there, the answer is 409.
	[[ $(curl -so /dev/null -w '%{http_code}' --noproxy '*' -X PUT -H "x-ms-date: $date" -H 'x-ms-version: 2023-11-03' \
		-H "Authorization: SharedKey test:$signature" "$(azure_url)/lake?restype=container") =~ 201|409 ]]
}

azure_await() {
	on_path curl || die "curl is not on the PATH: install it."
	openssl_install
	await azure azure_has_container
}

azure_url() {
	echo "http://127.0.0.1:$azure_port/test"
}
