package vet

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/hibana-go/hibana/internal/sys/source"
	"github.com/hibana-go/hibana/internal/vet/check"
)

// Analyzers has one analyzer for each rule.
var Analyzers = []*analysis.Analyzer{
	analyzer(check.Globals, "a package-level variable that the job sets and a task reads"),
	analyzer(check.Writes, "a task that changes a captured or package-level variable"),
	analyzer(check.Broadcasts, "a change to a broadcast's value"),
	analyzer(check.Inputs, "a task that changes a record that it was given"),
	analyzer(check.Reuse, "a task that changes memory that it has emitted"),
	analyzer(check.MapOrder, "records in a map's order that reach RandomSplit, a sample or a zip"),
	analyzer(check.Captures, "a captured connection, logger, context, RDD or other value that cannot travel"),
	analyzer(check.Keys, "a key type that will be refused"),
	analyzer(check.Fields, "an unexported field or an unknown tag option in a file's record type"),
}

func analyzer(rule check.Rule, finds string) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: string(rule), Doc: finds, Requires: []*analysis.Analyzer{findings},
		Run: func(pass *analysis.Pass) (any, error) {
			for _, f := range pass.ResultOf[findings].([]check.Finding) {
				if f.Rule == rule {
					pass.Report(analysis.Diagnostic{Pos: f.Pos, Message: f.Message})
				}
			}
			return nil, nil
		},
	}
}

// findings does the work of all the analyzers, which need the same walk of every function.
var findings = &analysis.Analyzer{
	Name: "hibana", Doc: "follow what functions read and write",
	Run: findAll, ResultType: reflect.TypeFor[[]check.Finding](),
	FactTypes: []analysis.Fact{new(functionFact), new(packageFact)},
}

type (
	functionFact struct{ Summary *check.Summary }
	packageFact  struct{ Globals *check.GlobalUses }
)

func (*functionFact) AFact() {}
func (*packageFact) AFact()  {}

func findAll(pass *analysis.Pass) (any, error) {
	if !isUsers(pass.Pkg.Path(), pass.Module != nil && pass.Module.Main) {
		return []check.Finding(nil), nil
	}
	p := check.Package{
		Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo,
		SummaryOf: func(f *types.Func) *check.Summary {
			var fact functionFact
			pass.ImportObjectFact(f, &fact)
			return fact.Summary
		},
	}
	for _, imported := range pass.Pkg.Imports() {
		if fact := new(packageFact); pass.ImportPackageFact(imported, fact) {
			p.Imported = append(p.Imported, fact.Globals)
		}
	}
	result, err := check.Run(p)
	if err != nil {
		return nil, err
	}
	for f, summary := range result.Summaries {
		if !summary.IsEmpty() {
			pass.ExportObjectFact(f, &functionFact{summary})
		}
	}
	if !result.Globals.IsEmpty() {
		pass.ExportPackageFact(&packageFact{result.Globals})
	}
	return result.Findings, nil
}

// isUsers reports whether a package is the user's own code, whose calls are followed. In Hibana's own module,
// that leaves out the engine.
func isUsers(importPath string, inMainModule bool) bool {
	within, isHibanas := strings.CutPrefix(importPath, source.Module+"/")
	folders := strings.Split(within, "/")
	isEngine := isHibanas && (slices.Contains([]string{"internal", "rdd", "rddtest", "sketch"}, folders[0])) && !slices.Contains(folders, "testdata")
	return inMainModule && !isEngine || strings.HasPrefix(importPath, namedFiles)
}

// namedFiles is the import path of the package that files on the command line make up.
const namedFiles = "command-line-arguments"
