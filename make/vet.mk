.PHONY: test-vet

test-vet: ## Test hibana vet on mistakes and on correct code, alone, under go vet and in submit
	go test -tags vet,nocloud -count 1 ./internal/vet
	go test -tags vet,nocloud -count 1 -run TestVet ./cmd/hibana
