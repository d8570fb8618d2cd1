.PHONY: test-logs bench-logs

# SCREENSHOTS=/some/folder keeps a picture of every page, narrow and wide, light and dark.
test-logs: ## Test the log analyzer on the logs of real nginx, Apache, HAProxy and Caddy, and its page in Chromium
	WEB_SERVERS="$$(scripts/install-web-servers)" CHROMIUM="$$(scripts/install-chromium)" \
		go test -tags logs -count 1 -run 'RealServer|InABrowser' ./accesslog

bench-logs: ## Time hibana logs alone and beside GoAccess
	@go run ./bench -suites logs,goaccess -peers none $(ARGS)
