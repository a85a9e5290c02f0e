# shellcheck shell=bash disable=SC2154,SC2034  # cache comes from services.sh, and the other files use what is set here
# What the scripts of all servers share.

openssl_version=3.6.5

# PostgreSQL and OpenSearch will not run as root, and no other user can enter root's home.
if [ $EUID = 0 ]; then
	unprivileged_cache=/var/cache/cypherframe
	unprivileged=(setpriv --reuid=nobody --regid=65534 --clear-groups)
else
	unprivileged_cache=$cache
	unprivileged=(env)
fi

die() {
	echo "$*" >&2
	exit 1
}

on_path() {
	command -v "$1" >/dev/null
}

# benchmarking tells that servers are to be set up for a long life at full speed, and not for a cheap start.
benchmarking() {
	[ -n "${CYPHERFRAME_BENCH:-}" ]
}

# conda_install FOLDER ARGUMENT... fills a folder with packages from conda-forge.
conda_install() {
	local folder=$1
	shift
	[ -f "$folder/installed" ] && return
	on_path micromamba || die "micromamba is needed to download ${folder##*/}: install it and put it on the PATH."
	echo "Downloading ${folder##*/} from conda-forge, once." >&2
	rm -rf "$folder"
	micromamba create --quiet --yes --root-prefix "$cache/micromamba" --prefix "$folder" \
		--override-channels --channel conda-forge "$@" >&2
	touch "$folder/installed"
}

# find_ca_bundle sets ca_bundle to the file of the authorities that this machine trusts, or to nothing.
# Programs from conda-forge bring a list of their own, which lacks the authority of a company's proxy.
find_ca_bundle() {
	for ca_bundle in "${SSL_CERT_FILE:-}" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
		/etc/ssl/ca-bundle.pem /etc/ssl/cert.pem; do
		[ -f "$ca_bundle" ] && return
	done
	ca_bundle=
}

# running NAME tells whether a server is running, and sets pid.
# Process ids are reused, so the process must have the server's folder among its arguments.
running() {
	local home=$cache/run/$1/ argument
	{ read -r pid <"${home}pid"; } 2>/dev/null || return 1
	if [ ! -d /proc/self ]; then
		[[ $(ps -ww -o args= -p "$pid") == *"$home"* ]]
		return
	fi
	{
		while IFS= read -r -d '' argument; do
			[[ $argument == *"$home"* ]] && return 0
		done <"/proc/$pid/cmdline"
	} 2>/dev/null
	return 1
}

listening() {
	(: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# require_free_port allows a moment, since a server that was killed keeps its port until its memory is freed.
require_free_port() {
	for _ in {1..20}; do
		listening "$1" || return 0
		sleep 0.1
	done
	die "Port $1 is taken by another program: stop it${2:-}."
}

# spawn NAME COMMAND... starts a server in the background, with its output in its log.
spawn() {
	local home=$cache/run/$1
	shift
	# Job control gives the server its own process group, so that Ctrl-C in this terminal spares it.
	set -m
	nohup "$@" </dev/null >"$home/log" 2>&1 &
	echo $! >"$home/pid"
	set +m
}

# await NAME COMMAND... returns once the command succeeds, and fails if the server ends first.
await() {
	local name=$1 pid deadline=$((SECONDS + 300))
	shift
	until "$@" >/dev/null 2>&1; do
		sleep 0.2
		read -r pid <"$cache/run/$name/pid"
		if ! kill -0 "$pid" 2>/dev/null || [ $SECONDS -ge $deadline ]; then
			die "$name did not start: see the logs in $cache/run/$name."
		fi
	done
}

# openssl_install sets openssl to the machine's program, or else to one in the cache.
openssl_install() {
	openssl=openssl
	on_path openssl && return
	conda_install "$cache/openssl-$openssl_version" "openssl=$openssl_version"
	openssl=$cache/openssl-$openssl_version/bin/openssl
}

# certificates FOLDER NAME makes a private authority, ca.crt, and in NAME a server certificate signed by it.
certificates() (
	[ -f "$1/$2/public.crt" ] && return
	mkdir -p "$1/$2"
	cd "$1" || exit
	echo "subjectAltName=IP:127.0.0.1" >names
	{
		"$openssl" req -x509 -newkey rsa:2048 -nodes -days 3650 -subj "/CN=cypherframe test CA" \
			-keyout ca.key -out ca.crt
		"$openssl" req -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout "$2/private.key" -out request
		"$openssl" x509 -req -in request -CA ca.crt -CAkey ca.key -CAcreateserial -days 3650 -extfile names \
			-out "$2/public.crt"
	} 2>log
)
