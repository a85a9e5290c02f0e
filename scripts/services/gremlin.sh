# shellcheck shell=bash disable=SC2154  # cache comes from services.sh
# Apache Gremlin Server on graphs in memory, run from its Maven jars. The user is test, and the password secret.

gremlin_version=3.7.4 gremlin_port=18182

gremlin_install() {
	java_install 11 21
	maven_jars "$cache/gremlin-$gremlin_version" \
		"$(dependency org.apache.tinkerpop gremlin-server $gremlin_version)" \
		"$(dependency org.apache.tinkerpop tinkergraph-gremlin $gremlin_version)" \
		"$(dependency org.slf4j slf4j-simple 1.7.25)"
}

gremlin_launch() {
	local home=$cache/run/gremlin tinker=gremlin.tinkergraph jvm=(-Xmx1500m)
	benchmarking || jvm+=("${cheap_jvm[@]}" -XX:+UseSerialGC)
	require_free_port $gremlin_port
	mkdir -p "$home"
	local graph=gremlin.graph=org.apache.tinkerpop.gremlin.tinkergraph.structure.TinkerGraph
	printf '%s\n' "$graph" $tinker.{vertex,edge}IdManager=ANY $tinker.defaultVertexPropertyCardinality=list \
		>"$home/graph.properties"
	printf '%s\n' "$graph" "$tinker.graphLocation=$home/users.json" $tinker.graphFormat=graphson \
		>"$home/users.properties"
	# shellcheck disable=SC2016  # a bcrypt hash
	local hash='$2a$04$748vu/efoH2kTspb.COdxuFXUv71gpLdLbMJuh1L./46isGojXn/W'
	printf '{"id":"u","label":"user","properties":{"username":[%s],"password":[%s]}}\n' \
		'{"id":"a","value":"test"}' '{"id":"b","value":"'"$hash"'"}' >"$home/users.json"
	# The tests of the connector use g, and those of the command use other.
	# The latter hides properties, as servers before 3.7 did.
	cat >"$home/init.groovy" <<GROOVY
def globals = [:]
globals << [g: traversal().withEmbedded(graph)]
globals << [other: traversal().withEmbedded(graph2).withStrategies(ReferenceElementStrategy)]
GROOVY
	cat >"$home/server.yaml" <<YAML
host: 127.0.0.1
port: $gremlin_port
evaluationTimeout: 120000
graphs: {graph: $home/graph.properties, graph2: $home/graph.properties}
scriptEngines:
  gremlin-groovy:
    plugins: {org.apache.tinkerpop.gremlin.jsr223.ScriptFileGremlinPlugin: {files: [$home/init.groovy]}}
serializers:
  - {className: org.apache.tinkerpop.gremlin.util.ser.GraphSONMessageSerializerV3}
  - {className: org.apache.tinkerpop.gremlin.util.ser.GraphSONMessageSerializerV2}
  - {className: org.apache.tinkerpop.gremlin.util.ser.GraphSONUntypedMessageSerializerV1}
authentication:
  authenticator: org.apache.tinkerpop.gremlin.server.auth.SimpleAuthenticator
  config: {credentialsDb: $home/users.properties}
YAML
	spawn gremlin "$java" "${jvm[@]}" -cp "$cache/gremlin-$gremlin_version/*" \
		org.apache.tinkerpop.gremlin.server.GremlinServer "$home/server.yaml"
}

gremlin_await() {
	await gremlin listening $gremlin_port
}

gremlin_url() {
	echo "gremlin://test:secret@127.0.0.1:$gremlin_port"
}
