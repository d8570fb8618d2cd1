.PHONY: proto test-cluster

test-cluster: ## Test a standalone cluster and hibana submit with real processes
	go test -tags cluster -count 1 -parallel 4 -run TestCluster ./cmd/hibana ./internal/submit

proto: ## Regenerate the Go code of the .proto files
	scripts/generate-proto
