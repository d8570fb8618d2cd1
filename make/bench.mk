.PHONY: bench

bench: ## Time Hibana beside Spark, DuckDB and plain Go (about 25 minutes; ARGS=-h lists the flags)
	@go run ./bench $(ARGS)
