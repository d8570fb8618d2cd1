module github.com/hibana-go/hibana/scripts/protogen

go 1.27

require (
	github.com/bufbuild/protocompile v0.14.1
	google.golang.org/protobuf v1.36.12
)

require golang.org/x/sync v0.25.0 // indirect
