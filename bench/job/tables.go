package job

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hibana-go/hibana/bench/input"
)

// The jobs on tables. Q1, Q3, Q6 and Q18 are those queries of TPC-H.
var (
	Q1           = Job{"q1", "q1", 3 * input.LineItemRows, input.LineItems}
	Q6           = Job{"q6", "q6", 3 * input.LineItemRows, input.LineItems}
	Q3           = Job{"q3", "q3", 3 * input.LineItemRows, input.Orders}
	Q18          = Job{"q18", "q18", 3 * input.LineItemRows, input.Orders}
	Q1CSV        = Job{"q1-csv", "q1-csv", input.LineItemRows, input.LineItemsCSV}
	Q1JSON       = Job{"q1-json", "q1-json", input.LineItemRows, input.LineItemsJSON}
	CSVToParquet = Job{"csv-to-parquet", "csv-to-parquet", input.LineItemRows, input.LineItemsCSV}
	Q1Nullable   = Job{"q1-nullable", "q1", 3 * input.LineItemRows, input.LineItemsBySpark}
	Articles     = Job{"articles", "articles", 1e6, input.Articles}
	Events       = Job{"json-events", "events", 3e6, input.Events}

	Tables = []Job{Q1, Q6, Q3, Q18, Q1CSV, Q1JSON, CSVToParquet, Q1Nullable, Articles, Events}
)

// LargeRows saves records of 160 KB as Parquet.
var LargeRows = Job{"large-rows", "large-rows", 10_000, nil}

// inputName lets jobs that read the same table share its files.
func (j Job) inputName() string {
	switch j.Name {
	case Q6.Name:
		return Q1.Name
	case Q18.Name:
		return Q3.Name
	case CSVToParquet.Name:
		return Q1CSV.Name
	}
	return j.Name
}

// SameAnswer reports whether two answers of the job agree. Those on tables are words and numbers with spaces between
// them. Some engines add decimals exactly and others add floats, so numbers with a fraction need only be close.
func (j Job) SameAnswer(a, b string) bool {
	if !slices.ContainsFunc(Tables, func(t Job) bool { return t.Name == j.Name }) {
		return a == b
	}
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && strings.Contains(a+b, ".") && math.Abs(x-y) <= 1e-9*math.Abs(x)
	})
}
