.PHONY: demo

demo: build ## Run the log analyzer on a made-up log
	go run ./scripts/sample-log >bin/sample.log
	bin/hibana logs --html bin/sample.html bin/sample.log
	@printf '\nThe same with charts: bin/sample.html\n'
