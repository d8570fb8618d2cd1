.PHONY: dist test-install

PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

dist: ## Build release archives and checksums in dist/, for each of PLATFORMS
	CGO_ENABLED=0 GOFLAGS=-trimpath scripts/dist dist $(PLATFORMS)

test-install: ## Install by go install and from an archive, and use both with the checkout gone
	scripts/test-install
