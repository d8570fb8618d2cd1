.PHONY: test-shell

test-shell: ## Test hibana shell, piped and in a terminal (needs a C compiler; the first run builds its host)
	go test -tags shell -count 1 -timeout 30m -parallel 3 -run TestShell ./cmd/hibana
