.PHONY: test-ui

# SCREENSHOTS=/some/folder keeps a picture of every page, light and dark.
test-ui: ## Test the web UI in Chromium
	CHROMIUM="$$(scripts/install-chromium)" go test -tags ui -count 1 -run InABrowser ./internal/ui
