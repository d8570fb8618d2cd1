export GOTOOLCHAIN := go1.27.3

# Every build tag of a suite that needs outside tools, found in the tests' own constraints.
TAGS = $(shell scripts/build-tags)

.DEFAULT_GOAL := help
.PHONY: help build test race vet lint cross

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the command as bin/hibana
	go build -o bin/hibana ./cmd/hibana

test: ## Run the tests that need only Go
	go test ./...

# Package cloud has no test here, and its vendors' libraries take minutes to compile again.
race: ## Run the same tests under the race detector
	go test -race -tags nocloud $$(go list ./... | grep -v '/cloud$$')

vet: ## Build and vet all code, with every suite's build tag
	go build -tags '$(TAGS)' ./...
	go vet -tags '$(TAGS)' ./...

lint: ## Run golangci-lint on all code, installing it first if need be
	"$$(scripts/install-golangci-lint)" run --build-tags '$(TAGS)' ./...

cross: ## Check that the command and the library compile for Windows
	GOOS=windows GOARCH=amd64 go build -tags nocloud -o /dev/null ./cmd/hibana

include $(sort $(wildcard make/*.mk))
