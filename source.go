// Package hibana is the root of Hibana, a rebuild of Apache Spark Core in Go. Programs import
// [github.com/hibana-go/hibana/rdd], not this package.
package hibana

import "embed"

// Source holds the library's source. The hibana command carries it, so that it can set up and
// build programs on a machine that has no checkout.
//
//go:embed LICENSE go.mod go.sum source.go accesslog cloud internal rdd rddtest sketch sqldb
var Source embed.FS
