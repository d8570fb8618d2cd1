.PHONY: settings

settings: ## Rewrite docs/settings.md from internal/conf
	go test ./internal/conf -run TestManualIsCurrent -update
