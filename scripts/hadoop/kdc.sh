# Part of cluster.sh: MIT's KDC on loopback, with its files in $dir/kdc.
#
# HIBANA.TEST has the daemons and most users, and trusts the users of CORP.TEST. A second KDC on the
# same databases has a clock that is an hour ahead; skewed.conf leads to it.

start_kdc() {
	local kdc=$dir/kdc realm host service site
	local -x PATH=$PATH:/usr/sbin KRB5_CONFIG=$dir/kdc/krb5.conf KRB5_KDC_PROFILE=$dir/kdc/krb5.conf
	mkdir "$kdc"
	write_krb5_conf "$kdc/krb5.conf"
	for realm in HIBANA.TEST CORP.TEST; do
		kdb5_util -r $realm -P test create -s >/dev/null
		kadmin.local -r $realm addprinc -pw test krbtgt/HIBANA.TEST@CORP.TEST
	done
	for host in 127.0.0.1 localhost; do
		add_principal "nn/$host" daemons
	done
	for host in 127.0.0.{1..4}; do
		add_principal "dn/$host" daemons
	done
	for service in rm nm HTTP; do
		add_principal "$service/127.0.0.1" daemons
	done
	add_principal hadoop superuser
	add_principal oozie oozie

	krb5kdc -r HIBANA.TEST -r CORP.TEST -P "$kdc/kdc.pid"
	write_krb5_conf "$kdc/skewed.conf" # only now that the first port is taken
	KRB5_CONFIG=$kdc/skewed.conf KRB5_KDC_PROFILE=$kdc/skewed.conf FAKETIME=+1h LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketime.so.1) \
		krb5kdc -n -r HIBANA.TEST >/dev/null 2>&1 </dev/null &
	echo $! >"$kdc/skewed.pid"
	kinit -c "$kdc/superuser.cache" -kt "$kdc/superuser.keytab" hadoop

	for site in core-site hdfs-common yarn-common; do
		{
			sed '$d' "$here/conf/$site.xml"
			sed "1,2d; s|@KDC@|$kdc|; s|@PROTECTION@|$PROTECTION|" "$here/kerberos.xml"
		} >"$dir/conf/$site.xml"
	done
}

# add_principal NAME KEYTAB
add_principal() {
	kadmin.local addprinc -randkey "$1"
	kadmin.local ktadd -q -k "$dir/kdc/$2.keytab" "$1" >/dev/null
}

# write_krb5_conf FILE writes the settings of a KDC and its clients, with a port that is not in use.
write_krb5_conf() {
	local port realm
	until port=$((first_port - 10000 + RANDOM % 2500)) && ! grep -qsi ":$(printf %04x $port) " /proc/net/{tcp,udp}; do :; done
	cat >"$1" <<-END
		[libdefaults]
		default_realm = HIBANA.TEST
		dns_lookup_kdc = false
		dns_canonicalize_hostname = false
		rdns = false
		udp_preference_limit = 1
		[kdcdefaults]
		kdc_listen = 127.0.0.1:$port
		kdc_tcp_listen = 127.0.0.1:$port
		[logging]
		default = FILE:$dir/kdc/kdc.log
		[realms]
	END
	for realm in HIBANA.TEST CORP.TEST; do
		cat >>"$1" <<-END
			$realm = {
			kdc = 127.0.0.1:$port
			database_name = $dir/kdc/$realm
			key_stash_file = $dir/kdc/$realm.stash
			max_renewable_life = 1d
			}
		END
	done
}

stop_kdc() {
	local file
	for file in "$dir"/kdc/*.pid; do
		if [ -f "$file" ] && grep -qs krb5kdc "/proc/$(cat "$file")/comm"; then
			kill "$(cat "$file")"
		fi
	done
}
