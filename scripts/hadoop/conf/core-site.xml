<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- High availability. Cluster.java writes the ports to hdfs-site.xml and yarn-site.xml. -->
  <property><name>fs.defaultFS</name><value>hdfs://hibana</value></property>
  <property><name>dfs.nameservices</name><value>hibana</value></property>
  <property><name>dfs.ha.namenodes.hibana</name><value>nn0,nn1</value></property>
  <property><name>dfs.client.failover.proxy.provider.hibana</name><value>org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider</value></property>
  <property><name>dfs.client.failover.sleep.base.millis</name><value>50</value></property>
</configuration>
