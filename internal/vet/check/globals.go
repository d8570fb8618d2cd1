package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// GlobalUses is what a package, and those that it imports, do with package-level variables.
type GlobalUses struct {
	// Job has the effects of job code, and Tasks those of task functions.
	Job, Tasks []Effect
	// Flags is the memory that flag.Parse sets.
	Flags []Memory
}

// IsEmpty reports whether there is nothing to tell.
func (g *GlobalUses) IsEmpty() bool { return len(g.Job)+len(g.Tasks)+len(g.Flags) == 0 }

// commandLine is what flag.Parse writes, in place of all the flags.
var commandLine = Owner{Kind: global, Name: "flag.CommandLine"}

func addEffect(list []Effect, e Effect) []Effect {
	if slices.ContainsFunc(list, func(f Effect) bool { return f.Memory == e.Memory && f.Write == e.Write && f.Site.Where == e.Site.Where }) {
		return list
	}
	return append(list, e)
}

// cutPackage returns the name of a package-level variable within pkg, and whether it belongs there.
func cutPackage(qualified string, pkg *types.Package) (string, bool) {
	return strings.CutPrefix(qualified, pkg.Path()+".")
}

func (c *checker) globalName(m Memory) string {
	name, _ := cutPackage(m.Owner.Name, c.Types)
	return shortName(name) + m.Steps.fields()
}

// noteFlag finds the package-level variable that a call such as flag.Int or flag.IntVar binds to a flag.
func (c *checker) noteFlag(x *ast.CallExpr) {
	f := c.functionOf(x.Fun)
	if f == nil || f.Pkg() == nil || f.Pkg().Path() != "flag" || f.Signature().Recv() != nil || len(x.Args) == 0 {
		return
	}
	if pointer, ok := x.Args[0].(*ast.UnaryExpr); ok && pointer.Op == token.AND {
		target, way := pointer.X, steps("")
		for selector, selection := c.selectionOf(target); selection != nil; selector, selection = c.selectionOf(target) {
			fields, _ := wayThrough(c.Info.TypeOf(selector.X), selection.Index())
			target, way = selector.X, fields+way
		}
		if v := c.variableOf(target); v != nil && c.isGlobal(v) {
			c.globals.Flags = append(c.globals.Flags, Memory{globalOwner(v), way})
		}
		return
	}
	for v, values := range c.assigned {
		if c.isGlobal(v) && slices.Contains(values, ast.Expr(x)) {
			c.globals.Flags = append(c.globals.Flags, Memory{globalOwner(v), indirect})
		}
	}
}

// noteTaskUse takes a task function's effect on a package-level variable.
func (c *checker) noteTaskUse(t taskFunction, e Effect) {
	if !c.isLocal(e.Site) {
		e.Site.pos, e.Site.in, e.Site.Callee = t.arg.Pos(), c.Types, c.spellFunction(t.arg)
	}
	c.globals.Tasks = addEffect(c.globals.Tasks, e)
	if e.Write && e.Guard == unguarded {
		c.reportAt(Writes, e.Site, t.arg.Pos(), "the function of %s changes the package-level variable %s; tasks race on it, "+
			"and on a cluster the driver's stays as it was; %s", t.role.Operation, c.globalName(e.Memory), writeAdvice)
	}
}

func (c *checker) spellFunction(x ast.Expr) string {
	if call, ok := x.(*ast.CallExpr); ok {
		x = call.Fun
	}
	return types.ExprString(x)
}

// checkGlobals finds the variables through which job code and tasks try to reach each other.
func (c *checker) checkGlobals() {
	g := &c.globals
	for _, imported := range c.Imported {
		for _, e := range imported.Job {
			g.Job = addEffect(g.Job, e)
		}
		for _, e := range imported.Tasks {
			g.Tasks = addEffect(g.Tasks, e)
		}
		for _, flag := range imported.Flags {
			if !slices.Contains(g.Flags, flag) {
				g.Flags = append(g.Flags, flag)
			}
		}
	}
	for _, job := range g.Job {
		for _, task := range g.Tasks {
			switch {
			case !c.isLocal(job.Site) && !c.isLocal(task.Site):
			case job.Write && !task.Write:
				c.checkSetting(job, task)
			case task.Write && !job.Write:
				c.checkGathering(task, job)
			}
		}
	}
}

func (m Memory) overlaps(other Memory) bool {
	return m.Owner == other.Owner && m.Steps.overlaps(other.Steps)
}

// checkSetting reports a write of job code that a task expects to read.
func (c *checker) checkSetting(write, read Effect) {
	fix := "capture a local variable or a Broadcast instead, or set it before rdd.Main"
	if write.Owner == commandLine {
		if i := slices.IndexFunc(c.globals.Flags, read.overlaps); i >= 0 {
			write.Memory, fix = c.globals.Flags[i], "parse the flags before rdd.Main"
		}
	}
	if !write.overlaps(read.Memory) || isShared(write, c.globals.Tasks) {
		return
	}
	at := write.Site
	if !c.isLocal(at) {
		at = read.Site
	}
	c.report(Globals, at.pos, "the package-level variable %s is set in the job (%s) and read in a task (%s); "+
		"executors do not run the job, so on a cluster they keep its old value; %s", c.globalName(write.Memory), write.Site.Where, read.Site.Where, fix)
}

// checkGathering reports a synchronized write of a task that job code expects to read. Any other is a process's own cache.
func (c *checker) checkGathering(write, read Effect) {
	if write.Guard == unguarded || write.Guard == underOnce || !write.overlaps(read.Memory) || isShared(write, c.globals.Job) {
		return
	}
	at := write.Site
	if !c.isLocal(at) {
		at = read.Site
	}
	c.report(Writes, at.pos, "the package-level variable %s is changed in a task (%s) and read in the job (%s); "+
		"on a cluster the driver's stays as it was; use an Accumulator such as sc.Counter", c.globalName(write.Memory), write.Site.Where, read.Site.Where)
}

// isShared reports whether the other side makes the same write, as both do of a value that is set up on first use.
func isShared(write Effect, others []Effect) bool {
	return slices.ContainsFunc(others, func(e Effect) bool { return e.Write && e.Memory == write.Memory && e.Site.Where == write.Site.Where })
}
