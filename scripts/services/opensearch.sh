# shellcheck shell=bash disable=SC2154  # cache comes from services.sh, and the rest from common.sh and java.sh
# One OpenSearch node from conda-forge. That build has no plugins, so no login and no TLS.

opensearch_version=2.19.1 opensearch_port=19200

opensearch_install() {
	# Left to itself the package brings a Java on which it does not start.
	conda_install "$unprivileged_cache/opensearch-$opensearch_version" \
		"opensearch=$opensearch_version" "openjdk=$jdk_21"
}

opensearch_launch() {
	local home=$cache/run/opensearch
	local package=$unprivileged_cache/opensearch-$opensearch_version server=$unprivileged_cache/run/opensearch/server
	local jvm="-Xms1g -Xmx1g -Dcypherframe.home=$home/"
	benchmarking || jvm+=" ${cheap_jvm[*]}"
	require_free_port $opensearch_port
	# The server writes beside its programs, so it runs from a copy. The data outlasts a stop, but not a reset.
	if [ ! -d "$home" ]; then
		rm -rf "$server"
		mkdir -p "$home" "${server%/*}"
		cp -rL "$package/libexec/opensearch" "$server"
		mkdir -p "$server/plugins"
		if [ $EUID = 0 ]; then chown -R nobody "$server"; fi
	fi
	OPENSEARCH_JAVA_HOME=$package/lib/jvm OPENSEARCH_JAVA_OPTS=$jvm \
		spawn opensearch "${unprivileged[@]}" "$server/bin/opensearch" \
		-Ediscovery.type=single-node -Ecluster.routing.allocation.disk.threshold_enabled=false \
		-Enetwork.host=127.0.0.1 -Ehttp.port=$opensearch_port -Etransport.port=$((opensearch_port + 100))
}

opensearch_await() {
	await opensearch listening $opensearch_port
	await opensearch curl -fs --noproxy '*' "http://127.0.0.1:$opensearch_port/_cluster/health?wait_for_status=yellow"
}

opensearch_url() {
	echo "opensearch://127.0.0.1:$opensearch_port"
}
