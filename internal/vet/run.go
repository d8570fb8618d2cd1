package vet

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/hibana-go/hibana/internal/sys/printable"
)

// Config says which packages to check, as for the go command.
type Config struct {
	Dir      string
	Patterns []string
	// Env is the go command's whole environment, or nil for this process's.
	Env        []string
	BuildFlags []string
	// Tests includes the packages' test files.
	Tests bool
}

// Finding is a mistake at a place in a file.
type Finding struct {
	Rule     string
	Position token.Position
	Message  string
}

// String is in the format of go vet. The path is relative if the file is under the working folder.
func (f Finding) String() string {
	if dir, err := os.Getwd(); err == nil {
		if path, err := filepath.Rel(dir, f.Position.Filename); err == nil && filepath.IsLocal(path) {
			f.Position.Filename = path
		}
	}
	return printable.Line(fmt.Sprintf("%s: %s", f.Position, f.Message))
}

// Run checks some packages and those of their module that they import. The findings are in the order of their positions.
func Run(ctx context.Context, cfg Config) ([]Finding, error) {
	roots, err := load(ctx, cfg)
	if err != nil {
		return nil, err
	}
	graph, err := checker.Analyze(Analyzers, roots, nil)
	if err != nil {
		return nil, err
	}
	var all []Finding
	for action := range graph.All() {
		if action.Err != nil {
			return nil, fmt.Errorf("checking %s: %w", action.Package.PkgPath, action.Err)
		}
		for _, d := range action.Diagnostics {
			all = append(all, Finding{action.Analyzer.Name, action.Package.Fset.Position(d.Pos), d.Message})
		}
	}
	order := func(a, b Finding) int {
		p, q := a.Position, b.Position
		return cmp.Or(cmp.Compare(p.Filename, q.Filename), cmp.Compare(p.Offset, q.Offset), cmp.Compare(a.Rule, b.Rule))
	}
	slices.SortStableFunc(all, order)
	// A package is checked both with its tests and without.
	return slices.CompactFunc(all, func(a, b Finding) bool { return order(a, b) == 0 }), nil
}

// ServeIfTool never returns if "go vet -vettool" started this process.
func ServeIfTool() {
	if args := os.Args[1:]; isToolCall(args) {
		unitchecker.Main(Analyzers...)
	}
}

// isToolCall recognises the go command's two questions, and its flags followed by a package's description.
func isToolCall(args []string) bool {
	if len(args) == 0 {
		return false
	}
	flags, last := args[:len(args)-1], args[len(args)-1]
	if len(flags) == 0 && (last == "-flags" || last == "-V=full") {
		return true
	}
	return filepath.Base(last) == "vet.cfg" && (len(flags) == 0 || strings.HasPrefix(flags[0], "-"))
}
