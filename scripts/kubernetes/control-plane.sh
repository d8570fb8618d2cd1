#!/usr/bin/env bash
# Usage: control-plane.sh FOLDER NODE...
# The first process of the cluster's namespaces, which cluster.sh starts. This network is the router between the nodes:
# node N is 10.200.N.2, and its pods are in 10.201.N.0/24.
set -euo pipefail
[ $$ -eq 1 ] || { echo "run cluster.sh instead" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
dir=$1
shift
cd "$dir"

# The API server listens at the address of its own Service, so pods reach it without kube-proxy.
api=10.96.0.1
ip link set lo up
ip address add $api/32 dev lo
echo 1 >/proc/sys/net/ipv4/ip_forward # of this network namespace
mount --no-mtab -t tmpfs tmpfs /run # mount would keep its table in the real one

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=kubernetes \
	-addext "subjectAltName=IP:$api" -keyout server.key -out server.crt

# account FILE USER GROUP
account() {
	local token
	token=$(openssl rand -hex 16)
	echo "$token,$2,$2,$3" >>tokens.csv
	cat >"$1.kubeconfig" <<-END
		{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": "https://$api:443", "certificate-authority": "$dir/server.crt"}}],
		"users": [{"name": "test", "user": {"token": "$token"}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}
	END
}
account admin admin system:masters
account submitter submitter hibana-submitters
account stranger stranger strangers

for node; do
	account "node-$node" "system:node:node-$node" system:nodes
	ip netns add "node-$node"
	ip link add "node-$node" type veth peer name eth0 netns "node-$node"
	ip address add "10.200.$node.1/24" dev "node-$node"
	ip link set "node-$node" up
	ip route add "10.201.$node.0/24" via "10.200.$node.2"
	(
		while read -r group; do echo 0 >"$group/cgroup.procs"; done <"cgroups-$node"
		exec nsenter --net="/run/netns/node-$node" unshare --mount --uts --cgroup "$here/node.sh" "$dir" "$node"
	) >"node-$node.log" 2>&1 &
done

etcd --data-dir /run/etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
	--listen-peer-urls http://127.0.0.1:2380 >etcd.log 2>&1 &

# The API server starts again when a test has killed it.
while true; do
	kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address $api --advertise-address $api --secure-port 443 \
		--service-cluster-ip-range 10.96.0.0/24 --tls-cert-file server.crt --tls-private-key-file server.key \
		--token-auth-file tokens.csv --authorization-mode Node,RBAC \
		--enable-admission-plugins NodeRestriction,OwnerReferencesPermissionEnforcement \
		--service-account-issuer https://$api --service-account-key-file server.crt --service-account-signing-key-file server.key \
		--kubelet-preferred-address-types InternalIP >>apiserver.log 2>&1 &
	echo $! >apiserver.pid
	wait $! || sleep 1
done &

until kubectl --kubeconfig admin.kubeconfig get --raw /readyz &>/dev/null; do sleep 0.5; done
touch api-ready
kube-scheduler --kubeconfig admin.kubeconfig --leader-elect=false --secure-port 0 >scheduler.log 2>&1 &
kube-controller-manager --kubeconfig admin.kubeconfig --leader-elect=false --secure-port 0 --root-ca-file server.crt \
	--service-account-private-key-file server.key --flex-volume-plugin-dir "$dir/volume-plugins" >controller-manager.log 2>&1 &
wait
