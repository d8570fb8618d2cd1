.PHONY: proto

proto: ## Regenerate the Go code of the .proto files
	scripts/generate-proto
