.PHONY: bench bench-memory

bench: ## Time Hibana beside Spark, Sail, DuckDB and plain Go (ARGS=-h lists the flags)
	@go run ./bench $(ARGS)

bench-memory: ## Measure peak memory by operator, record size, threads and limit
	@go run ./bench -suites peaks $(ARGS)
