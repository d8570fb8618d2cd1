#!/usr/bin/env bash
# Runs a real Kubernetes cluster of two nodes, with RBAC and the restricted Pod Security level. Needs Linux and root.
# It lives in namespaces of its own, which have no route to any other network, and changes no setting of this machine.
#
#   cluster.sh up               start it and leave it running
#   cluster.sh enter [COMMAND…] run COMMAND, or a shell, on that one's network, with hibana and kubectl set up
#   cluster.sh down             stop that one
#   cluster.sh run COMMAND…     start another, run COMMAND as enter does, and stop it
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
. "$here/../tools.sh"
. "$here/cgroups.sh"
nodes=(1 2)

# build_images makes the command and the images, from the packages that the other suites compile too. So the command is
# made static by the C linker and not by CGO_ENABLED=0, and names no commit, which would give its shell a copy of the
# library of its own. It has Kubernetes but not the cloud vendors' libraries, which would take minutes to compile.
build_images() {
	local arch
	arch=$(go env GOARCH)
	mkdir -p "$dir"/{bin,images} "$dir"/programs/{hibana,pause,job,both}
	go build -C "$root/deploy/image" -ldflags='-s -w' -o "$dir/bin/image" .
	go build -C "$root" -tags nocloud,kubernetes -buildvcs=false -o "$dir/bin/" \
		-ldflags='-s -w -linkmode=external -extldflags "-static -Wl,--no-warnings"' ./cmd/hibana
	CGO_ENABLED=0 go build -C "$root" -ldflags='-s -w' -o "$dir/bin/" ./scripts/kubernetes/pause ./internal/cluster/kubernetes/testdata/job
	ln -f "$dir/bin/hibana" "$dir/bin/job" "$dir/programs/both"
	for program in hibana pause job; do
		ln -f "$dir/bin/$program" "$dir/programs/$program"
		"$dir/bin/image" -o "$dir/images/$program.tar" -name "localhost/$program:latest" -entrypoint $program "linux/$arch=$dir/programs/$program"
	done
	"$dir/bin/image" -o "$dir/images/both.tar" -name localhost/both:latest "linux/$arch=$dir/programs/both"
}

# await WHAT COMMAND… waits until COMMAND succeeds.
await() {
	local deadline=$((SECONDS + 300))
	until "${@:2}" &>"$dir/await.log"; do
		if [ $SECONDS -gt $deadline ] || ! running; then
			tail -n 15 "$dir"/*.log >&2
			echo "gave up waiting for $1" >&2
			return 1
		fi
		sleep 0.5
	done
}

start() {
	[ "$(id -u)" -eq 0 ] || { echo "the cluster needs root, for its namespaces" >&2; exit 1; }
	need openssl "make the cluster's certificate"
	"$here/../install-kubernetes" >"$dir/path" &
	build_images
	wait $!
	for node in "${nodes[@]}"; do
		create_cgroup "$(basename "$dir")-$node" >"$dir/cgroups-$node"
	done
	PATH=$(cat "$dir/path"):$PATH setsid unshare --net --mount --uts --ipc --pid --fork --kill-child --mount-proc \
		"$here/control-plane.sh" "$dir" "${nodes[@]}" >"$dir/control-plane.log" 2>&1 </dev/null &
	echo $! >"$dir/pid"

	await "the API server" enter kubectl get --raw /readyz
	await "the namespace default" enter kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
	enter kubectl apply --kustomize "$root/deploy/kubernetes" >/dev/null
	await "the nodes" enter kubectl wait --for condition=Ready --timeout 5s "${nodes[@]/#/node/node-}"
	await "the controller manager" enter kubectl get serviceaccount default
}

running() {
	[ -f "$dir/pid" ] && grep -qsF "$dir" "/proc/$(cat "$dir/pid")/cmdline"
}

# first_process prints the id of the process whose end takes all others in the cluster with it.
first_process() {
	ps -o pid= --ppid "$(cat "$dir/pid")" | tr -d ' '
}

enter() {
	PATH=$dir/bin:$PATH:$(cat "$dir/path") KUBECONFIG=$dir/admin.kubeconfig KUBECACHEDIR=$dir/cache HIBANA_TEST_KUBERNETES=$dir \
		nsenter --target "$(first_process)" --net --mount --pid --wd="$PWD" "$@"
}

stop() {
	if running; then
		kill -KILL "$(first_process)"
		while running; do sleep 0.1; done
	fi
	for list in "$dir"/cgroups-*; do
		[ ! -f "$list" ] || remove_cgroup <"$list"
	done
	rm -rf "$dir"
}

dir=$TOOLS/hibana-kubernetes
case ${1:-} in
up)
	if ! running; then
		stop
		mkdir -m 0700 "$dir"
		trap stop EXIT
		start
		trap - EXIT
	fi
	echo "The cluster is up. For a shell that has hibana and kubectl and can reach it, run: $0 enter"
	;;
enter)
	running || { echo "the cluster is not running; start it with: make kubernetes-up" >&2; exit 1; }
	shift
	enter "${@:-${SHELL:-sh}}"
	;;
down)
	stop
	;;
run)
	dir=$(mktemp -d "$TOOLS/hibana-kubernetes-XXXX")
	trap stop EXIT
	start
	shift
	enter "$@"
	;;
*)
	sed -n '5,8s/^# *//p' "$0" >&2
	exit 2
	;;
esac
