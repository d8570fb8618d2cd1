.PHONY: test-hadoop test-kerberos hadoop-up hadoop-down

# The tests stop and restart the daemons, so the packages take turns.
HADOOP_TEST = go test -tags hadoop,nocloud -p 1 -parallel 6 -count 1 -timeout 20m -v

test-hadoop: ## Test HDFS and YARN against Hadoop's own daemons
	scripts/hadoop/cluster.sh run sh -c '$(HADOOP_TEST) -skip ^TestKerberos ./internal/hadoop/... ./internal/storage/hdfs ./internal/cluster/yarn && $(HADOOP_TEST) -run TestHadoop ./cmd/hibana'

test-kerberos: ## Test both deploy modes on a Hadoop cluster with Kerberos, at each level of protection
	scripts/hadoop/test-kerberos.sh

hadoop-up: ## Start a Hadoop cluster on loopback, and print the variables that point to it
	@scripts/hadoop/cluster.sh up

hadoop-down: ## Stop that cluster and delete its files
	@scripts/hadoop/cluster.sh down
