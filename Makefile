export GOTOOLCHAIN := go1.27.3

# Every build tag of a suite that needs outside tools, found in the tests' own constraints.
TAGS = $(shell scripts/build-tags)

.DEFAULT_GOAL := help
.PHONY: help build test test-sweeps race vet lint cross

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the command as bin/hibana
	go build -o bin/hibana ./cmd/hibana

# The cloud vendors' libraries and SQLite take minutes to compile; test-cloud and test-sql cover them. Vet has its own target.
GO_TEST = go test -vet=off -tags nocloud
TESTED = go list -tags nocloud -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...

# Whole programs and the random pipelines take as long as all the rest, mostly to compile, so they have a target of their own.
PIPELINES = rdd/internal/differential
PROGRAMS = /hibana/(bench|cmd|docs|examples|internal/(shell|storage/bucket)|$(PIPELINES))

# The slowest packages start first.
LIBRARY = ./rdd ./internal/storage $$($(TESTED) | grep -Ev '$(PROGRAMS)')

# Most of a first run is compiling. These flags save a third of that and change no code, as in .ci/run.
QUICK_BUILD = '-toolexec=env GOGC=off GOMEMLIMIT=2GiB' -gcflags=all=-dwarf=false

# Two spare jobs keep the cores busy while tests wait for other processes.
QUICK_TEST = GOFLAGS="$(QUICK_BUILD) $$GOFLAGS" $(GO_TEST) -p $$(($$(getconf _NPROCESSORS_ONLN) + 2))

test: ## Test the library and its engine, with only Go
	SWEEPS=sample $(QUICK_TEST) $(LIBRARY)

test-programs: ## Test the command, the examples, the manual and random pipelines, with only Go
	$(QUICK_TEST) ./$(PIPELINES) $$($(TESTED) | grep -E '$(PROGRAMS)')

test-sweeps: ## Run all the cases of the exhaustive sweeps, of which test and race run a sample
	$(GO_TEST) ./internal/storage

race: ## Run the library's tests and the random pipelines under the race detector
	GORACE=atexit_sleep_ms=0 SWEEPS=sample $(GO_TEST) -race ./$(PIPELINES) $(LIBRARY)

vet: ## Build and vet all code, with every suite's build tag
	go build -tags '$(TAGS)' ./...
	go vet -tags '$(TAGS)' ./...

lint: ## Run golangci-lint on all code, installing it first if need be
	"$$(scripts/install-golangci-lint)" run --build-tags '$(TAGS)' ./...

cross: ## Check that the command and the library compile for Windows
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' -tags nocloud -o /dev/null ./cmd/hibana

include $(sort $(wildcard make/*.mk))
