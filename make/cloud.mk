.PHONY: test-cloud

test-cloud: ## Test s3:// against a SeaweedFS server on loopback, installing it first if need be
	go test -tags cloud -count 1 ./cloud
