.PHONY: test-shell bench-shell

test-shell: ## Test hibana shell, piped and in a terminal (needs a C compiler; the first run builds its host)
	go test -tags shell -count 1 -timeout 30m -parallel 3 -run TestShell ./cmd/hibana

bench-shell: ## Time the shell's start and its entries
	go test -tags shell -run '^$$' -bench Shell -benchtime 5x ./cmd/hibana
