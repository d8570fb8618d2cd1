package differential

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first pipeline")
	pipelines = flag.Int("pipelines", 150, "how many pipelines to generate; at least 300 are run on Spark")
)

func succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	succeed(err)
	return v
}

// checkCoverage fails unless every operation appears so often on input that is not empty.
func checkCoverage(t *testing.T, trials []trial, atLeast int) {
	t.Helper()
	uses := map[string]int{}
	for _, trial := range trials {
		for _, s := range slices.Concat(trial.Steps, trial.Actions) {
			if len(s.In) == 0 || len(trial.tables[s.In[0]].rows()) > 0 {
				uses[s.Op]++
			}
		}
	}
	for _, op := range modelledOps() {
		if uses[op] < atLeast {
			t.Errorf("%s appears %d times, want at least %d", op, uses[op], atLeast)
		}
	}
}

func modelledOps() (ops []string) {
	for _, t := range transformations {
		ops = append(ops, t.op)
	}
	for _, a := range actions {
		ops = append(ops, a.op)
	}
	return ops
}

// unmodelled lists the methods that need no step of their own.
var unmodelled = []string{
	// Used to observe every step.
	"dataset.NumPartitions", "dataset.DebugString", "RDD.Named", "PairRDD.Named",
	// It prints what Take returns.
	"dataset.Show",
	// Not operations on data.
	"Context.Close", "Context.DefaultParallelism", "Context.Setting", "Context.UIURL", "dataset.Context",
	// Spark's RDD API has no counterpart to compare with. Package rdd tests them.
	"RDD.SaveTo", "RDD.MapConcurrent", "dataset.Quantiles",
	// Spark's RDD API has none of these. Package internal/format/interop checks the formats against Spark SQL's.
	"Context.Lines", "Context.From", "Context.CSV", "Context.JSONLines", "Context.Parquet",
	"dataset.SaveAsCSV", "dataset.SaveAsJSONLines", "dataset.SaveAsParquet",
	// Package internal/format/interop checks these against Spark's.
	"Context.SequenceFile", "dataset.SaveAsSequenceFile",
}

// declaredMethods reads package rdd's source, since reflection does not see generic methods.
func declaredMethods() (declared []string) {
	for _, path := range must(filepath.Glob(filepath.Join("..", "..", "*.go"))) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, decl := range must(parser.ParseFile(token.NewFileSet(), path, nil, 0)).Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil && f.Name.IsExported() {
				if owner := typeName(f.Recv.List[0].Type); slices.Contains([]string{"Context", "dataset", "RDD", "PairRDD"}, owner) {
					declared = append(declared, owner+"."+f.Name.Name)
				}
			}
		}
	}
	return declared
}

func TestEveryOperationIsInTheManual(t *testing.T) {
	page := must(os.ReadFile(filepath.Join("..", "..", "..", "docs", "spark.md")))
	for _, method := range declaredMethods() {
		if _, name, _ := strings.Cut(method, "."); !regexp.MustCompile("`" + name + `\b`).Match(page) {
			t.Errorf("docs/spark.md does not mention %s", method)
		}
	}
}

func TestEveryOperationIsModelled(t *testing.T) {
	covered := slices.Concat(unmodelled, strings.Split(strings.Join(modelledOps(), "+"), "+"))
	declared := declaredMethods()
	// An operation of both kinds of RDD is listed under dataset, whether they share a method or not.
	for i, method := range declared {
		_, name, _ := strings.Cut(method, ".")
		if slices.Contains(covered, "dataset."+name) {
			declared[i] = "dataset." + name
		}
	}
	for _, method := range declared {
		if !slices.Contains(covered, method) {
			t.Errorf("no pipeline uses %s: add it to transformations or actions, or to unmodelled with the reason", method)
		}
	}
	for _, method := range covered {
		if !slices.Contains(declared, method) {
			t.Errorf("package rdd has no %s", method)
		}
	}
}

func typeName(receiver ast.Expr) string {
	for node := range ast.Preorder(receiver) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
