.PHONY: test-closure test-newest-go

# BUILDS=all tries every kind of build on amd64 and arm64, which compiles the standard library many times.
test-closure: ## Test closure shipping in other builds and on arm64 (BUILDS=all for more)
	scripts/install-qemu >/dev/null
	$(if $(filter all,$(BUILDS)),scripts/install-arm64-gcc)
	go test -tags closure -count 1 -timeout 60m -run 'TestBuilds|TestUnsupportedPlatform|TestPlugins|TestAgainstCompilerListing' ./internal/data/closure $(if $(filter all,$(BUILDS)),-every-build)

test-newest-go: ## Test closure shipping on the newest release of the tested Go series that can be fetched
	newest=$$(scripts/newest-go) && echo "testing closures with $$newest" && GOTOOLCHAIN=$$newest go test -count 1 ./internal/data/closure/...
