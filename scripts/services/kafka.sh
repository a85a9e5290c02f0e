# shellcheck shell=bash disable=SC2154  # cache comes from services.sh
# One Apache Kafka broker, run from its Maven jars.

kafka_version=4.4.0
kafka_port=19092 kafka_controller_port=19093
# This port takes TLS and SASL. The user is test, and the password secret.
kafka_tls_port=19094
# The first of these sends its clients on to the second, where a test puts a proxy.
kafka_proxied_port=19095 kafka_proxy_port=19096

kafka_install() {
	java_install 17 25
	maven_jars "$cache/kafka-$kafka_version" \
		"$(dependency org.apache.kafka kafka_2.13 $kafka_version)" \
		"$(dependency org.slf4j slf4j-simple 1.7.36)"
	openssl_install
}

kafka_launch() {
	local home=$cache/run/kafka security=org.apache.kafka.common.security
	local clients=PLAINTEXT://127.0.0.1:$kafka_port,SASL_SSL://127.0.0.1:$kafka_tls_port
	local run=("$java" -Xmx512m -XX:TieredStopAtLevel=1 -Dorg.slf4j.simpleLogger.defaultLogLevel=warn)
	benchmarking || run+=("${cheap_jvm[@]}" -XX:+UseSerialGC)
	run+=(-cp "$cache/kafka-$kafka_version/*")
	require_free_port $kafka_port
	certificates "$home/certificates" broker
	cat "$home"/certificates/broker/{private.key,public.crt} >"$home/broker.pem"
	cat >"$home/server.properties" <<CONF
process.roles=broker,controller
node.id=1
listeners=$clients,CONTROLLER://127.0.0.1:$kafka_controller_port,PROXIED://127.0.0.1:$kafka_proxied_port
advertised.listeners=$clients,PROXIED://127.0.0.1:$kafka_proxy_port
listener.security.protocol.map=PROXIED:PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
controller.listener.names=CONTROLLER
controller.quorum.bootstrap.servers=127.0.0.1:$kafka_controller_port
log.dirs=$home/data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.type=PEM
ssl.keystore.location=$home/broker.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=$security.plain.PlainLoginModule required user_test="secret";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=$security.scram.ScramLoginModule required;
CONF
	if [ ! -d "$home/data" ]; then
		"${run[@]}" kafka.tools.StorageTool format --standalone -c "$home/server.properties" \
			-t "$("$openssl" rand -hex 10)AA" --add-scram 'SCRAM-SHA-512=[name=test,password=secret]' \
			>"$home/log" 2>&1 || die "Kafka did not start: see $home/log."
	fi
	spawn kafka "${run[@]}" kafka.Kafka "$home/server.properties"
}

kafka_await() {
	await kafka listening $kafka_port
}

kafka_url() {
	echo "kafka://127.0.0.1:$kafka_port"
}

kafka_path() {
	echo "$cache/run/kafka"
}
