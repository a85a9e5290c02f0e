# shellcheck shell=bash disable=SC2154  # cache comes from services.sh, and unprivileged from common.sh
# PostgreSQL and MySQL from conda-forge, and Debian's MariaDB. The password is test-password.

postgres_version=18.6 postgres_port=15432 mysql_version=9.6.0 mysql_port=13306 mariadb_port=13307

postgres_path() {
	echo "$unprivileged_cache/postgresql-$postgres_version/bin"
}

postgres_install() {
	conda_install "$unprivileged_cache/postgresql-$postgres_version" "postgresql=$postgres_version"
}

postgres_launch() {
	local home=$cache/run/postgres data=$unprivileged_cache/run/postgres/data
	require_free_port $postgres_port
	# It holds only what tests have left.
	rm -rf "$home" "$data"
	mkdir -p "$home" "$data"
	echo test-password >"$data.password"
	if [ $EUID = 0 ]; then chown nobody "$data"; fi
	(
		cd / && "${unprivileged[@]}" "$(postgres_path)/initdb" -D "$data" -U postgres --pwfile="$data.password" \
			-A scram-sha-256 -E UTF8 --locale=C --no-sync
	) >"$home/log" 2>&1 || die "PostgreSQL could not make its data folder: see $home/log."
	# The odd zone and styles show up a reader that relies on the server's settings.
	spawn postgres "${unprivileged[@]}" "$(postgres_path)/postgres" -D "$data" -c cluster_name="$home/" \
		-p $postgres_port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off \
		-c timezone=Asia/Kathmandu -c datestyle=German -c intervalstyle=sql_standard -c extra_float_digits=-3
}

postgres_await() {
	await postgres "$(postgres_path)/pg_isready" -q -h 127.0.0.1 -p $postgres_port
}

postgres_url() {
	echo "postgres://postgres:test-password@127.0.0.1:$postgres_port"
}

mysql_path() {
	echo "$cache/mysql-$mysql_version/bin"
}

mysql_install() {
	conda_install "$cache/mysql-$mysql_version" "mysql-server=$mysql_version" "mysql-client=$mysql_version"
}

mysql_launch() {
	local home=$cache/run/mysql memory=128M
	if benchmarking; then memory=2G; fi
	require_free_port $mysql_port
	rm -rf "$home"
	mkdir -p "$home"
	local mysqld=("$(mysql_path)/mysqld" --no-defaults --user="$(id -un)" --datadir="$home/data")
	"${mysqld[@]}" --initialize-insecure >"$home/log" 2>&1 ||
		die "MySQL could not make its data folder: see $home/log."
	echo "ALTER USER root@localhost IDENTIFIED BY 'test-password';" >"$home/init.sql"
	# The X protocol would listen on every address.
	spawn mysql "${mysqld[@]}" --bind-address=127.0.0.1 --port=$mysql_port --socket="$home/socket" --mysqlx=OFF \
		--skip-log-bin --init-file="$home/init.sql" --default-time-zone=+05:45 \
		--innodb-buffer-pool-size=$memory --innodb-flush-log-at-trx-commit=0
}

mysql_await() {
	MYSQL_PWD=test-password \
		await mysql "$(mysql_path)/mysql" --no-defaults -h127.0.0.1 -P$mysql_port -uroot -e 'SELECT 1'
}

mysql_url() {
	echo "mysql://root:test-password@127.0.0.1:$mysql_port"
}

# conda-forge has no MariaDB server, so this is the one server that the machine must bring.
mariadb_path() {
	echo "$cache/mariadb/bin"
}

# conda-forge has no MariaDB server, so it is the machine's own, or else the build of the machine's distribution.
mariadb_install() {
	[ -x "$(mariadb_path)/mariadb" ] && return
	local program usr=$cache/mariadb/root/usr PATH=$PATH:/usr/sbin
	mkdir -p "$(mariadb_path)"
	if on_path mariadbd && on_path mariadb-install-db && on_path mariadb; then
		for program in mariadbd mariadb-install-db mariadb; do
			printf '#!/bin/sh\nexec "%s" "$@"\n' "$(command -v $program)" >"$(mariadb_path)/$program"
		done
	else
		on_path apt-get || die "MariaDB is not installed, and only apt-get can download it: install it yourself."
		apt_unpack "$cache/mariadb" mariadb-server-core mariadb-client-core
		local basedir libraries
		libraries=$usr/lib/$(uname -m)-linux-gnu
		for program in sbin/mariadbd bin/mariadb-install-db bin/mariadb; do
			basedir="--basedir=\"$usr\""
			[ $program = bin/mariadb ] && basedir=
			printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@" %s\n' "$libraries" "$usr/$program" "$basedir" \
				>"$(mariadb_path)/${program#*/}"
		done
	fi
	chmod +x "$(mariadb_path)"/*
}

# apt_unpack FOLDER PACKAGE... unpacks Debian packages, and those that they lack, in FOLDER/root. It needs no root.
apt_unpack() {
	local archive apt=(apt-get -qq -o "Dir::State::lists=$1/apt/lists" -o "Dir::Cache=$1/apt" -o Debug::NoLocking=1
		-o "APT::Sandbox::User=$(id -un)")
	echo "Downloading ${1##*/} with apt-get, once." >&2
	mkdir -p "$1"/apt/{lists,archives}/partial
	"${apt[@]}" update 2>"$1/apt.log" || die "apt-get could not read its sources: see $1/apt.log."
	"${apt[@]}" install --download-only --reinstall --no-install-recommends "${@:2}" >&2
	for archive in "$1"/apt/archives/*.deb; do
		dpkg-deb --extract "$archive" "$1/root"
	done
	rm -rf "${1:?}/apt"
}

mariadb_launch() {
	local home=$cache/run/mariadb
	require_free_port $mariadb_port
	rm -rf "$home"
	mkdir -p "$home"
	local settings=(--no-defaults --user="$(id -un)" --datadir="$home/data")
	"$(mariadb_path)/mariadb-install-db" "${settings[@]}" --skip-test-db >"$home/log" 2>&1 ||
		die "MariaDB could not make its data folder: see $home/log."
	echo "ALTER USER root@localhost IDENTIFIED BY 'test-password';" >"$home/init.sql"
	spawn mariadb "$(mariadb_path)/mariadbd" "${settings[@]}" --bind-address=127.0.0.1 --port=$mariadb_port \
		--socket="$home/socket" --init-file="$home/init.sql" --default-time-zone=+05:45 \
		--character-set-server=utf8mb4 --innodb-flush-log-at-trx-commit=0
}

mariadb_await() {
	MYSQL_PWD=test-password await mariadb "$(mariadb_path)/mariadb" --no-defaults -h127.0.0.1 \
		-P$mariadb_port -uroot -e 'SELECT 1'
}

mariadb_url() {
	echo "mariadb://root:test-password@127.0.0.1:$mariadb_port"
}
