<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- kdc.sh adds these to each site file, so that none of Hadoop's defaults overrides them. -->
  <property><name>hadoop.security.authentication</name><value>kerberos</value></property>
  <property><name>hadoop.rpc.protection</name><value>@PROTECTION@</value></property>
  <property><name>hadoop.proxyuser.oozie.hosts</name><value>*</value></property>
  <property><name>hadoop.proxyuser.oozie.users</name><value>*</value></property>
  <!-- The daemons are one user, since they share a JVM. -->
  <property><name>hadoop.security.auth_to_local</name><value>
    RULE:[2:$1](nn|dn|rm|nm)s/.*/hadoop/
    RULE:[1:$1@$0](.*@CORP\.TEST)s/(.*)@.*/corp-$1/L
    DEFAULT
  </value></property>
  <property><name>hadoop.security.group.mapping</name><value>org.apache.hadoop.security.NullGroupsMapping</value></property>
  <property><name>dfs.data.transfer.protection</name><value>@PROTECTION@</value></property>
  <property><name>dfs.encrypt.data.transfer.cipher.suites</name><value>AES/CTR/NoPadding</value></property>
  <property><name>dfs.namenode.kerberos.principal</name><value>nn/_HOST@HIBANA.TEST</value></property>
  <property><name>dfs.datanode.kerberos.principal</name><value>dn/_HOST@HIBANA.TEST</value></property>
  <property><name>dfs.web.authentication.kerberos.principal</name><value>HTTP/127.0.0.1@HIBANA.TEST</value></property>
  <property><name>yarn.resourcemanager.principal</name><value>rm/_HOST@HIBANA.TEST</value></property>
  <property><name>yarn.nodemanager.principal</name><value>nm/_HOST@HIBANA.TEST</value></property>
  <property><name>dfs.namenode.keytab.file</name><value>@KDC@/daemons.keytab</value></property>
  <property><name>dfs.datanode.keytab.file</name><value>@KDC@/daemons.keytab</value></property>
  <property><name>dfs.web.authentication.kerberos.keytab</name><value>@KDC@/daemons.keytab</value></property>
  <property><name>yarn.resourcemanager.keytab</name><value>@KDC@/daemons.keytab</value></property>
  <property><name>yarn.nodemanager.keytab</name><value>@KDC@/daemons.keytab</value></property>
  <!-- Lets DataNodes serve their web pages without TLS. They still demand SASL. -->
  <property><name>ignore.secure.ports.for.testing</name><value>true</value></property>
  <!-- A token that is not renewed lasts ten seconds. -->
  <property><name>dfs.namenode.delegation.token.renew-interval</name><value>10000</value></property>
  <property><name>yarn.resourcemanager.delegation.token.renew-interval</name><value>10000</value></property>
  <!-- On a busy machine, an ApplicationMaster may fail to start because such a token was renewed late. -->
  <property><name>yarn.resourcemanager.am.max-attempts</name><value>5</value></property>
</configuration>
