.PHONY: test-cloud

# The servers are installed first, so that a slow download does not count toward the tests' time limit.
test-cloud: ## Test the object stores against SeaweedFS, Azurite and fake-gcs-server on loopback, installing them first if need be
	scripts/install-seaweedfs >/dev/null
	scripts/install-azurite >/dev/null
	go test -tags cloud -count 1 ./cloud
