<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- Two queues, either of which may fill the cluster. -->
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default,reports</value></property>
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.reports.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.default.user-limit-factor</name><value>2</value></property>
  <property><name>yarn.scheduler.capacity.root.reports.user-limit-factor</name><value>2</value></property>
  <property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>1.0</value></property>
  <!-- The default queue has all of the nodes that a test labels "fast". -->
  <property><name>yarn.scheduler.capacity.root.accessible-node-labels.fast.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.default.accessible-node-labels.fast.capacity</name><value>100</value></property>
</configuration>
