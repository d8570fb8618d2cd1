.PHONY: test-hadoop hadoop-up hadoop-down

# The tests stop and restart the daemons, so the packages take turns.
test-hadoop: ## Test HDFS and YARN against Hadoop's own daemons
	scripts/hadoop/cluster.sh run go test -tags hadoop -p 1 -count 1 -v ./internal/hadoop/... ./internal/storage/hdfs ./internal/cluster/yarn/...

hadoop-up: ## Start a Hadoop cluster on loopback, and print the variables that point to it
	@scripts/hadoop/cluster.sh up

hadoop-down: ## Stop that cluster and delete its files
	@scripts/hadoop/cluster.sh down
