package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// Rule names a kind of mistake.
type Rule string

// The rules, which docs/checks.md describes.
const (
	Globals    Rule = "globals"
	Writes     Rule = "writes"
	Broadcasts Rule = "broadcasts"
	Inputs     Rule = "inputs"
	Reuse      Rule = "reuse"
	MapOrder   Rule = "maporder"
	Captures   Rule = "captures"
	Keys       Rule = "keys"
	Fields     Rule = "fields"
)

// Finding is one mistake. Its message says what will go wrong, and the fix.
type Finding struct {
	Rule    Rule
	Pos     token.Pos
	Message string
}

// Package is code that has passed the type checker.
type Package struct {
	Fset  *token.FileSet
	Files []*ast.File
	Types *types.Package
	// Info needs Types, Defs, Uses, Implicits and Selections.
	Info *types.Info

	// SummaryOf returns what an earlier [Run] found of a function that is not declared in Files, or nil.
	SummaryOf func(*types.Func) *Summary
	// Imported has the [Result.Globals] of the packages that this one imports.
	Imported []*GlobalUses

	// Prompt says that closures capture the package's own variables, as they do in the shell.
	Prompt bool
	// Where, if set, names a position in messages.
	Where func(token.Pos) string
}

// Result is what is wrong with a package, and what the check of its importers needs to know.
type Result struct {
	// Findings are in the order of their positions.
	Findings  []Finding
	Summaries map[*types.Func]*Summary
	Globals   *GlobalUses
}

// checker is the state of one [Run].
type checker struct {
	Package
	index
	// summaries has an entry for each function declaration or literal whose walk has begun.
	summaries map[ast.Node]*Summary
	globals   GlobalUses
	findings  []Finding
}

// Run checks a package. An error is a fault of its own, which must not end the shell or keep a job from starting.
func Run(p Package) (_ *Result, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("a fault in Hibana's checks: %v\n%s", recovered, debug.Stack())
		}
	}()
	c := &checker{Package: p, summaries: map[ast.Node]*Summary{}}
	return c.run(), nil
}

func (c *checker) run() *Result {
	c.buildIndex()
	for _, file := range c.Files {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.FuncDecl, *ast.FuncLit:
				c.summarize(n)
			case *ast.CallExpr:
				c.checkTasks(n)
				c.checkKeys(n)
				c.checkFields(n)
				c.noteFlag(n)
			}
		}
	}
	c.checkGlobals()

	slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Compare(a.Pos, b.Pos) })
	result := &Result{Findings: c.findings, Summaries: map[*types.Func]*Summary{}, Globals: &c.globals}
	for f, declaration := range c.declarations {
		result.Summaries[f] = c.summaries[declaration]
	}
	return result
}

// report adds a finding, unless its line is silenced or already has one of the same rule.
func (c *checker) report(rule Rule, pos token.Pos, format string, args ...any) {
	here := c.lineOf(pos)
	known := slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Rule == rule && c.lineOf(f.Pos) == here })
	if !known && !c.silenced[here] {
		c.findings = append(c.findings, Finding{rule, pos, fmt.Sprintf(format, args...)})
	}
}

// reportAt is like report for a site. One in another package is reported at the fallback instead.
func (c *checker) reportAt(rule Rule, site Site, fallback token.Pos, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	switch {
	case !c.isLocal(site):
		c.report(rule, fallback, "at %s: %s", site.Where, message)
	case site.Callee == "":
		c.report(rule, site.pos, "%s", message)
	case site.Where == c.where(site.pos):
		c.report(rule, site.pos, "in %s: %s", site.Callee, message)
	default:
		c.report(rule, site.pos, "in %s, at %s: %s", site.Callee, site.Where, message)
	}
}

func (c *checker) siteAt(pos token.Pos) Site { return Site{Where: c.where(pos), pos: pos, in: c.Types} }

func (c *checker) isLocal(s Site) bool { return s.in == c.Types }

func (c *checker) where(pos token.Pos) string {
	if c.Where != nil {
		return c.Where(pos)
	}
	p := c.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(p.Filename), p.Line)
}

// typeName spells a type as the package's own code would.
func (c *checker) typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == c.Types {
			return ""
		}
		return p.Name()
	})
}

// shortName drops the folders from a name such as "example.com/job/config.Limit".
func shortName(qualified string) string { return qualified[strings.LastIndexByte(qualified, '/')+1:] }
