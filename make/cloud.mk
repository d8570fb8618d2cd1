.PHONY: test-cloud

# The servers are installed first, so that a slow download does not count toward the tests' time limit.
# Azurite takes longest, so the tests are compiled meanwhile.
test-cloud: ## Test the object stores against SeaweedFS, Azurite and fake-gcs-server on loopback, installing them first if need be
	scripts/install-azurite >/dev/null & \
		scripts/install-seaweedfs >/dev/null && go list -export -test -tags cloud ./cloud >/dev/null && wait $$!
	go test -tags cloud -count 1 ./cloud
