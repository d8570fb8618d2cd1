.PHONY: test-cloud

test-cloud: ## Test the object stores against SeaweedFS, Azurite and fake-gcs-server on loopback, installing them first if need be
	go test -tags cloud -count 1 ./cloud
