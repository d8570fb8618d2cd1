#!/usr/bin/env bash
# Usage: node.sh FOLDER NODE
# Runs containerd and the kubelet. control-plane.sh starts it in network, mount, UTS and cgroup namespaces of its own.
set -euo pipefail
[ -e "/run/netns/node-$2" ] || { echo "run cluster.sh instead" >&2; exit 2; }
. "$(dirname "$0")/cgroups.sh"
dir=$1 number=$2 name=node-$2
state=$dir/$name
mkdir -p "$state"/{cni,lib,log}

hostname "$name"
ip link set lo up
ip address add "10.200.$number.2/24" dev eth0
ip link set eth0 up
ip route add default via "10.200.$number.1"

mount -t sysfs -o ro sysfs /sys
mount_own_cgroups
mount -t tmpfs tmpfs /run
mount --bind "$state/lib" /var/lib
mount --bind "$state/log" /var/log

# The kubelet would write these settings of the kernel, which the whole machine shares. It gets files in their place,
# and can change nothing else outside its network.
mount --bind -o ro /proc/sys/vm /proc/sys/vm
mount --bind -o ro /proc/sys/kernel /proc/sys/kernel
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
	cat "/proc/sys/$setting" >"/run/${setting##*/}"
	mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done
mount --make-rshared /

cat >"$state/cni/pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.201.$number.0/24"}]]}}]}
END
cat >"$state/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.btrfs", "io.containerd.snapshotter.v1.zfs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:latest"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$(dirname "$(command -v host-local)")"
conf_dir = "$state/cni"
END
cat >"$state/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
containerLogMonitorInterval: 3s
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: $state/volume-plugins
evictionHard: {memory.available: 50Mi}
imageGCHighThresholdPercent: 100
END

containerd --config "$state/containerd.toml" &
until ctr version &>/dev/null; do sleep 0.2; done
for image in "$dir"/images/*.tar; do
	ctr --namespace k8s.io images import "$image"
done
until [ -e "$dir/api-ready" ]; do sleep 0.2; done
exec kubelet --config "$state/kubelet.yaml" --kubeconfig "$dir/$name.kubeconfig" --node-ip "10.200.$number.2"
