package main

// The engines that run the jobs on tables as SQL.

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/testing/peer"
)

// A query is a job as SQL on the view source, or on a view of each of several tables.
type query struct {
	format string
	// columns are given for text, as Hibana's struct gives them, so that no engine has to guess.
	columns []sqlColumn
	// file is in peers/sql. Without one, the job saves its source as Parquet with snappy.
	file string
	// tables names the input's Parquet files, if they hold different tables.
	tables []string
}

// A sqlColumn has its type in Spark's spelling.
type sqlColumn struct{ name, typ string }

var (
	lineItemColumns = []sqlColumn{
		{"l_orderkey", "BIGINT"}, {"l_partkey", "BIGINT"}, {"l_suppkey", "BIGINT"}, {"l_linenumber", "INT"},
		{"l_quantity", "DOUBLE"}, {"l_extendedprice", "DOUBLE"}, {"l_discount", "DOUBLE"}, {"l_tax", "DOUBLE"},
		{"l_returnflag", "STRING"}, {"l_linestatus", "STRING"}, {"l_shipdate", "DATE"}, {"l_commitdate", "DATE"}, {"l_receiptdate", "DATE"},
		{"l_shipinstruct", "STRING"}, {"l_shipmode", "STRING"}, {"l_comment", "STRING"},
	}
	eventColumns = []sqlColumn{{"kind", "STRING"}, {"customer", "STRUCT<country: STRING>"}, {"items", "ARRAY<STRUCT<quantity: BIGINT>>"}, {"total", "DOUBLE"}}
	// duckDBTypes has the types that DuckDB spells otherwise.
	duckDBTypes = strings.NewReplacer("STRUCT<country: STRING>", "STRUCT(country STRING)", "ARRAY<STRUCT<quantity: BIGINT>>", "STRUCT(quantity BIGINT)[]")
)

// queries holds the queries by the name of their program.
var queries = map[string]query{
	job.Q1.Program:           {format: "parquet", file: "q1.sql"},
	job.Q3.Program:           {format: "parquet", file: "q3.sql", tables: []string{"customer", "orders", "lineitem"}},
	job.Q6.Program:           {format: "parquet", file: "q6.sql"},
	job.Q18.Program:          {format: "parquet", file: "q18.sql", tables: []string{"orders", "lineitem"}},
	job.Q1CSV.Program:        {format: "csv", columns: lineItemColumns, file: "q1.sql"},
	job.Q1JSON.Program:       {format: "json", columns: lineItemColumns, file: "q1.sql"},
	job.CSVToParquet.Program: {format: "csv", columns: lineItemColumns},
	job.Articles.Program:     {format: "parquet", file: "articles.sql"},
	job.Events.Program:       {format: "json", columns: eventColumns, file: "events.sql"},
}

type view struct{ name, path string }

// views returns the query's views of a folder. all is the path that means all the folder's files.
func (q query) views(folder, all string) []view {
	if q.tables == nil {
		return []view{{"source", all}}
	}
	var views []view
	for _, table := range q.tables {
		views = append(views, view{table, filepath.Join(folder, table+".parquet")})
	}
	return views
}

func hasQuery(j job.Job) bool {
	_, ok := queries[j.Program]
	return ok
}

var (
	duckDBSQL = engine{name: duckDB.name, variant: "sql", runs: hasQuery, command: duckDBQueryCommand}
	sparkSQL  = engine{name: spark.name, variant: "sql", warmsUp: true, runs: hasQuery, command: sparkSQLCommand}
	sail      = engine{name: "sail", warmsUp: true, runs: hasQuery, command: sailCommand}
)

// sql returns the query's text, or else save.
func (q query) sql(b *bench, save string) (string, error) {
	if q.file == "" {
		return save, nil
	}
	text, err := os.ReadFile(filepath.Join(b.root, "bench", "peers", "sql", q.file))
	return string(text), err
}

func (q query) columnList(layout string) string {
	var list []string
	for _, c := range q.columns {
		list = append(list, fmt.Sprintf(layout, c.name, c.typ))
	}
	return strings.Join(list, ", ")
}

func duckDBQueryCommand(b *bench, r request) (*exec.Cmd, error) {
	q := queries[r.job.Program]
	options := ""
	if q.columns != nil {
		options = ", columns = {" + duckDBTypes.Replace(q.columnList("%s: '%s'")) + "}"
	}
	options += map[string]string{"csv": ", header = true, auto_detect = false", "json": ", format = 'newline_delimited'"}[q.format]
	sql, err := q.sql(b, "COPY (FROM source) TO "+peer.SQLString(filepath.Join(r.args.Output, "part-0.parquet")))
	if err != nil {
		return nil, err
	}
	if q.file != "" {
		sql = fmt.Sprintf("SET VARIABLE answer = (SELECT string_agg(concat_ws(' ', *COLUMNS(*)), ' ') FROM (%s))", sql)
	}
	statements := []string{"CREATE MACRO size(list) AS len(list)"}
	for _, v := range q.views(r.args.Input, filepath.Join(r.args.Input, "[!._]*")) { // without the files that Spark hides
		statements = append(statements, fmt.Sprintf("CREATE VIEW %s AS FROM read_%s(%s%s)", v.name, q.format, peer.SQLString(v.path), options))
	}
	return duckDBScript(b, r, strings.Join(append(statements, sql), ";\n")+";")
}

// sparkArguments returns those of Query.scala and query.py.
func sparkArguments(b *bench, r request) ([]string, error) {
	q := queries[r.job.Program]
	columns, options := "", ""
	if q.columns != nil {
		columns = "(" + q.columnList("%s %s") + ")"
	}
	if q.format == "csv" {
		options = ", header 'true'"
	}
	sql, err := q.sql(b, fmt.Sprintf("INSERT OVERWRITE DIRECTORY %s USING parquet OPTIONS (compression 'snappy') SELECT * FROM source", peer.SQLString(r.args.Output)))
	args := []string{fmt.Sprint(r.runs)}
	for _, v := range q.views(r.args.Input, r.args.Input) {
		args = append(args, fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW %s %s USING %s OPTIONS (path %s%s)", v.name, columns, q.format, peer.SQLString(v.path), options))
	}
	return append(args, sql), err
}

func sparkSQLCommand(b *bench, r request) (*exec.Cmd, error) {
	args, err := sparkArguments(b, r)
	if err != nil {
		return nil, err
	}
	program, err := peer.CompileScala(b.ctx, filepath.Join(b.root, "bench", "peers", "Query.scala"))
	if err != nil {
		return nil, err
	}
	return program.Command(b.ctx, peer.SparkRun{
		Main: "Query", Args: args, Dir: r.dir, JVM: sparkJVM("8g"),
		Settings: map[string]string{"spark.master": localMaster, "spark.sql.shuffle.partitions": fmt.Sprint(cores)},
	})
}

func sailCommand(b *bench, r request) (*exec.Cmd, error) {
	args, err := sparkArguments(b, r)
	if err != nil {
		return nil, err
	}
	cmd, err := peer.SailCommand(b.ctx, append([]string{filepath.Join(b.root, "bench", "peers", "query.py")}, args...)...)
	if err != nil {
		return nil, err
	}
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), fmt.Sprint("TOKIO_WORKER_THREADS=", cores), fmt.Sprint("SAIL_EXECUTION__DEFAULT_PARALLELISM=", cores))
	return cmd, nil
}

// savedTable describes the rows of the Parquet files in dir, whatever their order, and also returns the files' size.
func savedTable(ctx context.Context, dir string) (answer string, bytes float64, err error) {
	files := peer.SQLString(filepath.Join(dir, "*.parquet"))
	output, err := peer.DuckDB(ctx, fmt.Sprintf("SELECT sum(size) FROM read_blob(%s); SELECT count(*) || ' rows, digest ' || sum(hash(t)) FROM %[1]s t", files))
	if err != nil {
		return "", 0, err
	}
	size, answer, _ := strings.Cut(output, "\n")
	_, err = fmt.Sscan(size, &bytes)
	return answer, bytes, err
}
