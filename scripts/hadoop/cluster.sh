#!/usr/bin/env bash
# Runs a real Hadoop cluster on loopback addresses. Needs Linux. Without JDK 17 and Maven on the
# PATH, it takes them from conda-forge.
#
#   cluster.sh up             start it and leave it running
#   cluster.sh down           stop that one
#   cluster.sh run COMMAND…   start another, run COMMAND against it, and stop it
#   cluster.sh install        only fetch what it needs
#
# With PROTECTION=authentication, integrity or privacy, the cluster has Kerberos and demands that level.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
. "$here/../tools.sh"
. "$here/kdc.sh"
version=3.4.2
tools=$TOOLS/hadoop-$version
classes=$tools/classes-$(cat "$here"/*.java | sha256sum | cut -c-12)

# Clusters of different levels start side by side, so each has its own ports to pick from.
case ${PROTECTION:-} in
"") first_port=20000 ;;
authentication) first_port=22500 ;;
integrity) first_port=25000 ;;
privacy) first_port=27500 ;;
*)
	echo "PROTECTION must be authentication, integrity or privacy" >&2
	exit 2
	;;
esac

install() {
	[ -z "${PROTECTION:-}" ] || apt_install krb5-kdc krb5-admin-server krb5-user libfaketime
	if ! command -v mvn >/dev/null || [[ $(javac -version 2>&1) != *"javac 17."* ]]; then
		conda_install jdk17 openjdk=17 maven
		export JAVA_HOME=$TOOLS/jdk17/lib/jvm PATH=$TOOLS/jdk17/bin:$PATH
	fi
	if ! cmp -s "$here/pom.xml" "$tools/pom.xml"; then
		rm -rf "$tools/lib"
		mvn -q -B -f "$here/pom.xml" -Dhadoop.version=$version dependency:copy-dependencies -DoutputDirectory="$tools/lib" >&2
		cp "$here/pom.xml" "$tools/pom.xml"
	fi
	if [ ! -d "$classes" ]; then
		javac -J-XX:TieredStopAtLevel=1 -proc:none -nowarn -cp "$tools/lib/*" -d "$classes.$$" "$here"/*.java
		mv "$classes.$$" "$classes"
	fi
}

start() {
	install
	mkdir -p "$dir"
	cp -r "$here/conf" "$dir/conf"
	[ -z "${PROTECTION:-}" ] || start_kdc
	# With a hosts file of its own, the JVM asks no name server, and this machine's name is loopback.
	printf '127.0.0.1 127.0.0.1 localhost %s\n' "$(hostname)" >"$dir/hosts"
	java -Xmx768m -Xss512k -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote \
		--add-opens=java.base/java.lang=ALL-UNNAMED -Djava.net.preferIPv4Stack=true \
		-Djdk.net.hosts.file="$dir/hosts" -Djava.io.tmpdir="$dir" -Dhadoop.log.dir="$dir" \
		-Djava.security.krb5.conf="$dir/kdc/krb5.conf" -Dfirst.port=$first_port \
		-cp "$dir/conf:$classes:$tools/lib/*" Cluster "$dir" >"$dir/daemons.log" 2>&1 </dev/null &
	echo $! >"$dir/pid"
	for _ in $(seq 3000); do
		[ -S "$dir/control" ] && return
		running || break
		sleep 0.2
	done
	tail -n 40 "$dir/daemons.log" >&2
	echo "the Hadoop daemons did not start" >&2
	return 1
}

running() {
	[ -f "$dir/pid" ] && grep -qsF "$dir" "/proc/$(cat "$dir/pid")/cmdline"
}

stop() {
	if running; then
		local pid
		pid=$(cat "$dir/pid")
		kill -STOP "$pid"
		# Each container leads a process group of its own.
		for container in $(ps -o pid= --ppid "$pid" --no-headers | xargs -r -I{} ps -o pid= --pid {} --ppid {}); do
			kill -KILL -- "-$container" 2>/dev/null || true
		done
		kill -KILL "$pid"
		wait "$pid" 2>/dev/null || true
	fi
	stop_kdc
	rm -rf "$dir"
}

# variables prints what points a client to the cluster, as NAME=VALUE.
variables() {
	echo "HADOOP_CONF_DIR=$dir/conf"
	echo "HIBANA_TEST_HADOOP=$dir"
	if [ -d "$dir/kdc" ]; then
		echo "KRB5_CONFIG=$dir/kdc/krb5.conf"
		echo "KRB5CCNAME=$dir/kdc/superuser.cache"
	fi
}

case ${1:-} in
up)
	dir=$tools/cluster
	if ! running; then
		stop
		trap stop EXIT
		start
		trap - EXIT
	fi
	echo "export $(variables | paste -sd " ")"
	;;
install)
	install
	;;
down)
	dir=$tools/cluster
	stop
	;;
run)
	dir=$(mktemp -d)
	trap stop EXIT
	start
	mapfile -t environment < <(variables)
	env "${environment[@]}" "${@:2}"
	;;
*)
	echo "usage: $0 up | down | run COMMAND… | install" >&2
	exit 2
	;;
esac
