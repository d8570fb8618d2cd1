<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- High availability, switched by hand, with running applications kept. -->
  <property><name>yarn.resourcemanager.ha.enabled</name><value>true</value></property>
  <property><name>yarn.resourcemanager.ha.rm-ids</name><value>rm0,rm1</value></property>
  <!-- Each ResourceManager is given its own id. Its web proxy reads this one, and cannot guess with both on one host. -->
  <property><name>yarn.resourcemanager.ha.id</name><value>rm0</value></property>
  <property><name>yarn.resourcemanager.cluster-id</name><value>hibana</value></property>
  <property><name>yarn.resourcemanager.ha.automatic-failover.enabled</name><value>false</value></property>
  <property><name>yarn.resourcemanager.recovery.enabled</name><value>true</value></property>
  <property><name>yarn.resourcemanager.fs.state-store.uri</name><value>hdfs://hibana/yarn-state</value></property>
  <property><name>yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms</name><value>500</value></property>
  <property><name>yarn.resourcemanager.connect.retry-interval.ms</name><value>200</value></property>
  <property><name>yarn.resourcemanager.hostname</name><value>127.0.0.1</value></property>
  <!-- Without cgroups, this is what makes a NodeManager apply its checks of physical and virtual memory. -->
  <property><name>yarn.nodemanager.resource.memory.enforced</name><value>false</value></property>
  <property><name>yarn.node-labels.enabled</name><value>true</value></property>
  <!-- Room for many containers of the usual size. -->
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>16384</value></property>
  <property><name>yarn.nodemanager.resource.cpu-vcores</name><value>8</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>128</value></property>
  <property><name>yarn.nodemanager.container-monitor.interval-ms</name><value>1000</value></property>
  <property><name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name><value>100</value></property>
  <!-- Keep the daemons quick and small. -->
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>250</value></property>
  <property><name>yarn.resourcemanager.client.thread-count</name><value>4</value></property>
  <property><name>yarn.resourcemanager.scheduler.client.thread-count</name><value>4</value></property>
  <property><name>yarn.resourcemanager.resource-tracker.client.thread-count</name><value>4</value></property>
  <property><name>yarn.nodemanager.container-manager.thread-count</name><value>4</value></property>
  <property><name>yarn.nodemanager.resource-monitor.interval-ms</name><value>0</value></property>
</configuration>
