.PHONY: demo

# Without cloud storage, whose libraries take minutes to compile the first time.
demo: ## Run the log analyzer on a made-up log
	@mkdir -p bin
	go run ./scripts/sample-log >bin/sample.log
	go run -tags nocloud ./cmd/hibana logs --group --top 5 --html bin/sample.html bin/sample.log
	@printf '\nThe same with charts: bin/sample.html\n'
