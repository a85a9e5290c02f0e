# shellcheck shell=bash disable=SC2154  # cache comes from services.sh
# Temporal's dev server, from conda-forge. It keeps its state in memory.

temporal_version=1.7.0 temporal_port=17233

temporal_install() {
	conda_install "$cache/temporal-$temporal_version" "temporalio-cli=$temporal_version"
}

temporal_path() {
	echo "$cache/temporal-$temporal_version/bin/temporal"
}

temporal_launch() {
	local home=$cache/run/temporal
	require_free_port $temporal_port
	mkdir -p "$home"
	TEMPORAL_VERSION_CHECK_DISABLED=1 spawn temporal "$(temporal_path)" --env-file "$home/env.yaml" \
		server start-dev --headless --ip 127.0.0.1 --port $temporal_port
}

temporal_await() {
	await temporal listening $temporal_port
	await temporal "$(temporal_path)" operator namespace describe --namespace default --address "$(temporal_url)"
}

temporal_url() {
	echo "127.0.0.1:$temporal_port"
}
