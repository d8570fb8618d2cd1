#!/usr/bin/env bash
# Runs the Kerberos tests at each level of protection. Each level has a cluster of its own that accepts no
# other. They run side by side, because the tests mostly wait for tickets and tokens to expire.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
packages="internal/storage/hdfs cmd/hibana"

PROTECTION=authentication scripts/hadoop/cluster.sh install
for package in $packages; do
	go test -c -tags hadoop,nocloud -o "$work/${package##*/}.test" "./$package"
done
go build -o /dev/null ./cmd/hibana/testdata/hadoopjob # so that the three runs do not each compile it

# A package's tests that do not depend on the level run at only one.
declare -A whole=([authentication]=internal/storage/hdfs [integrity]=cmd/hibana [privacy]=none)
declare -A runs
for level in "${!whole[@]}"; do
	PROTECTION=$level scripts/hadoop/cluster.sh run bash -c '
		status=0
		for package in $3; do
			tests=^TestKerberosAtEachLevel
			[ "$package" != "$2" ] || tests=^TestKerberos
			env -C "$package" "$1/${package##*/}.test" -test.v -test.parallel 6 -test.timeout 15m -test.run $tests || status=1
		done
		exit $status' bash "$work" "${whole[$level]}" "$packages" &>"$work/$level.log" &
	runs[$level]=$!
done

status=0
for level in authentication integrity privacy; do
	outcome=ok
	wait "${runs[$level]}" || { outcome=FAILED status=1; }
	sed "/^=== /d; s/^/$level: /" "$work/$level.log"
	echo "$level: $outcome"
done
exit $status
