# Each node gets a control group, which it sees as the root. So the kubelet's limits apply to its own pods alone.

has_cgroup_v2() {
	[ -f /sys/fs/cgroup/cgroup.controllers ]
}

# create_cgroup NAME makes a group in every hierarchy, and prints its folders.
create_cgroup() {
	if has_cgroup_v2; then # where a group that holds processes, as ours does, cannot hand out controllers
		mkdir "/sys/fs/cgroup/$1"
		echo "/sys/fs/cgroup/$1"
		return
	fi
	local controllers path parent
	while IFS=: read -r _ controllers path; do
		controllers=${controllers#name=}
		parent=/sys/fs/cgroup/${controllers:-unified}${path%/}
		[ -d "$parent" ] || continue
		mkdir "$parent/$1"
		echo "$parent/$1"
		if [ "$controllers" = cpuset ]; then
			cat "$parent/cpuset.cpus" >"$parent/$1/cpuset.cpus"
			cat "$parent/cpuset.mems" >"$parent/$1/cpuset.mems"
		fi
	done </proc/self/cgroup
}

# remove_cgroup removes the folders that it reads, once their processes have gone.
remove_cgroup() {
	local folder
	while read -r folder; do
		for _ in $(seq 100); do
			[ -d "$folder" ] || break
			find "$folder" -depth -type d -delete 2>/dev/null || sleep 0.1
		done
	done
}

# mount_own_cgroups replaces /sys/fs/cgroup with the view from a new cgroup namespace.
mount_own_cgroups() {
	if grep -qv '^0::' /proc/self/cgroup; then
		local controllers folder
		mount -t tmpfs tmpfs /sys/fs/cgroup
		while IFS=: read -r _ controllers _; do
			[ -n "$controllers" ] || continue
			folder=/sys/fs/cgroup/${controllers#name=}
			mkdir "$folder"
			mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$folder"
		done </proc/self/cgroup
	else
		mount -t cgroup2 cgroup2 /sys/fs/cgroup
		mkdir /sys/fs/cgroup/daemons
		echo 0 >/sys/fs/cgroup/daemons/cgroup.procs
		sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
	fi
}
