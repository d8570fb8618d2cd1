<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- Small blocks, so that small files have several. -->
  <property><name>dfs.blocksize</name><value>1m</value></property>
  <property><name>dfs.replication</name><value>2</value></property>
  <property><name>dfs.block.access.token.enable</name><value>true</value></property>
  <property><name>dfs.ls.limit</name><value>50</value></property>
  <!-- Keep the daemons quick and small. -->
  <property><name>dfs.heartbeat.interval</name><value>1</value></property>
  <property><name>dfs.namenode.handler.count</name><value>4</value></property>
  <property><name>dfs.datanode.handler.count</name><value>2</value></property>
  <property><name>dfs.namenode.safemode.extension</name><value>0</value></property>
  <property><name>dfs.namenode.redundancy.considerLoad</name><value>false</value></property>
  <property><name>dfs.datanode.scan.period.hours</name><value>-1</value></property>
  <property><name>dfs.namenode.fs-limits.min-block-size</name><value>1024</value></property>
</configuration>
