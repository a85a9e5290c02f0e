# shellcheck shell=bash disable=SC2154  # cache and here come from services.sh
# Neo4j Community servers, run from their Maven jars.

apoc_version=5.26.0 guava_version=33.4.8-jre
opens=(--add-opens=java.base/{java.nio,java.io,java.lang,sun.nio.ch}"=ALL-UNNAMED")

# neo4j_describe NAME sets the variables that tell one server from another.
# Tests touch a server only if its database is called cypherframetest.
neo4j_describe() {
	version=5.26.30 java_min=17 java_max=21 main=org.neo4j.server.CommunityEntryPoint
	heap=1g pagecache=256m database=cypherframetest password=test-password
	jvm=("${cheap_jvm[@]}" -XX:+UseSerialGC)
	case $1 in
	demo) port=${CYPHERFRAME_DEMO_PORT:-7687} database=neo4j password='' ;;
	bench) port=17690 heap=3g pagecache=3g password='' main=Pausable ;;
	bench-source) port=17691 pagecache=512m password='' ;;
	# Most tests wait for this one's planner, so here the optimising compiler pays.
	neo4j-5) port=17685 heap=1500m jvm+=(-XX:TieredStopAtLevel=4) ;;
	neo4j-4) port=17684 version=4.4.40 java_min=11 java_max=17 password= ;;
	neo4j-2026) port=17686 ;;
	neo4j-small) port=17689 heap=512m pagecache=64m password= ;;
	import-5) port=17687 password= ;;
	import-2026) port=17688 password= ;;
	esac
	if [[ $1 == *-2026 ]]; then
		version=2026.08.1 java_min=21 java_max=25 main=org.neo4j.server.Neo4jCommunity
	fi
	if [[ $1 == demo || $1 == bench* ]]; then jvm=(-XX:+UseG1GC); fi
	home=$cache/run/$1 lib=$cache/neo4j-$version
}

neo4j_has_apoc() {
	[[ $1 == bench* || $1 == neo4j-5 ]]
}

neo4j_install() {
	local jar_alone='<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>'
	neo4j_describe "$1"
	java_install "$java_min" "$java_max"
	maven_jars "$lib" "$(dependency org.neo4j neo4j "$version")"
	if neo4j_has_apoc "$1"; then
		maven_jars "$cache/apoc-$apoc_version" \
			"$(dependency org.neo4j.procedure apoc-core $apoc_version "<classifier>core</classifier>$jar_alone")"
	fi
	# APOC's import of JSON needs this, and does not bring it.
	if [ "$1" = bench ]; then
		maven_jars "$cache/guava-$guava_version" "$(dependency com.google.guava guava $guava_version)"
	fi
	if [ "$1" = neo4j-5 ]; then openssl_install; fi
}

neo4j_settings() {
	local auth=false
	[ -n "$password" ] && auth=true
	echo "dbms.security.auth_enabled=$auth"
	echo "dbms.security.auth_max_failed_attempts=0"
	if [[ $version == 4.* ]]; then
		cat <<CONF
dbms.default_database=$database
dbms.connector.bolt.enabled=true
dbms.connector.bolt.listen_address=127.0.0.1:$port
dbms.connector.bolt.advertised_address=127.0.0.1:$port
dbms.connector.http.enabled=false
dbms.connector.https.enabled=false
dbms.memory.pagecache.size=$pagecache
dbms.tx_log.rotation.retention_policy=false
CONF
		return
	fi
	cat <<CONF
initial.dbms.default_database=$database
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:$port
server.bolt.advertised_address=127.0.0.1:$port
server.http.enabled=false
server.https.enabled=false
server.memory.pagecache.size=$pagecache
db.tx_log.rotation.retention_policy=false
dbms.usage_report.enabled=false
CONF
	case $1 in
	bench)
		printf '%s\n' server.directories.import=import 'dbms.security.procedures.unrestricted=apoc.*'
		# These two make its pauses quick.
		echo internal.dbms.bolt.netty_server_shutdown_quiet_period=0
		echo internal.dbms.page_cache_close_allocator_on_shutdown=true
		;;
	bench-source) echo 'dbms.security.procedures.unrestricted=apoc.trigger.*' ;;
	neo4j-small) echo db.memory.transaction.max=2m ;;
	*-2026) printf '%s\n' server.fleet_discovery.enabled=false dbms.fleet_manager.enabled=false ;;
	neo4j-5)
		echo server.memory.query_cache.per_db_cache_num_entries=4000
		echo 'dbms.security.procedures.unrestricted=apoc.*'
		printf '%s\n' server.bolt.tls_level=OPTIONAL dbms.ssl.policy.bolt.{enabled=true,client_auth=NONE}
		;;
	esac
}

neo4j_add_apoc() {
	cp "$cache/apoc-$apoc_version"/*.jar "$home/plugins/"
	printf '%s\n' apoc.{export,import}.file.enabled=true apoc.trigger.{enabled=true,refresh=300} >"$home/conf/apoc.conf"
}

# neo4j_set_password writes the file that "neo4j-admin dbms set-initial-password test-password" would write.
neo4j_set_password() {
	local hash=0569d2b50dddbf8d740ac38f9deffb004b675cf646642ab12de2b17608b393bd
	local salt=aef426541278b5c401750e79e5d5f1963de6126897688c85e45465b309bf794a
	mkdir -p "$home/data/dbms"
	echo "neo4j:SHA-256,$hash,$salt,1024:" >"$home/data/dbms/auth.ini"
}

# neo4j_equip_bench adds the offline importer as $home/admin, and a server that can pause.
neo4j_equip_bench() {
	mkdir -p "$home/import"
	cp "$cache/guava-$guava_version"/*.jar "$home/plugins/"
	printf '#!/usr/bin/env bash\nNEO4J_HOME=%q exec %q -Xmx2g -cp %q org.neo4j.cli.AdminTool "$@"\n' \
		"$home" "$java" "$lib/*" >"$home/admin"
	chmod +x "$home/admin"
	"$java_home/bin/javac" -Xlint:all,-path,-classfile -Werror -proc:none -cp "$lib/*" -d "$home/classes" \
		"$here/services/Pausable.java"
}

neo4j_import() {
	neo4j_install "$1"
	mkdir -p "$home"
	NEO4J_HOME=$home "$java" -Xmx$heap "${jvm[@]}" "${opens[@]}" -cp "$lib/*" org.neo4j.cli.AdminTool \
		database import full "$database" @import.args --report-file="$home/import.report"
}

neo4j_launch() {
	local classpath
	neo4j_describe "$1"
	require_free_port "$port" ", or for the demo set NEO4J_URI or CYPHERFRAME_DEMO_PORT"
	mkdir -p "$home/conf" "$home/logs" "$home/plugins"
	neo4j_settings "$1" >"$home/conf/neo4j.conf"
	if [ "$1" = neo4j-5 ]; then certificates "$home/certificates" bolt; fi
	if neo4j_has_apoc "$1"; then neo4j_add_apoc; fi
	if [ "$1" = bench ]; then neo4j_equip_bench; fi
	if [ -n "$password" ] && [ ! -d "$home/data" ]; then neo4j_set_password; fi
	rm -f "$home/logs/neo4j.log" "$home/log"
	# APOC needs the stand-ins for Hadoop in parquet-floor to come first, and its own jar last.
	classpath="$(echo "$lib"/parquet-floor-*.jar):$lib/*:$home/classes:$home/plugins/*"
	NEO4J_CONF=$home/conf spawn "$1" "$java" -Xms$heap -Xmx$heap -XX:ReservedCodeCacheSize=240m "${jvm[@]}" \
		"${opens[@]}" -cp "$classpath" "$main" --home-dir="$home" --config-dir="$home/conf"
}

neo4j_ready() {
	listening "$port" && grep -qs 'Started\.' "$home/logs/neo4j.log" "$home/log"
}

neo4j_await() {
	neo4j_describe "$1"
	await "$1" neo4j_ready
}

neo4j_url() {
	neo4j_describe "$1"
	echo "bolt://${password:+neo4j:$password@}127.0.0.1:$port"
}

neo4j_path() {
	echo "$cache/run/$1"
}
