package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/printable"
	"github.com/hibana-go/hibana/internal/shell/build"
)

const library = "github.com/hibana-go/hibana/"

// packages compiles what entries import. It implements [entry.Packages].
type packages struct {
	types.Importer
	tools    build.Tools
	archives build.Archives
	byName   func() map[string][]string
	// ctx returns the context that Ctrl-C cancels.
	ctx func() context.Context
}

// newPackages starts to list the standard library and the user's modules.
func newPackages(host build.Host, modules []string, ctx func() context.Context) *packages {
	p := &packages{tools: host.Tools, archives: maps.Clone(host.Archives), ctx: ctx}
	p.Importer = importer.ForCompiler(token.NewFileSet(), "gc", p.open)
	p.byName = sync.OnceValue(func() map[string][]string { return listPackages(host.Tools, modules) })
	go p.byName()
	return p
}

func (p *packages) ByName() map[string][]string { return p.byName() }

func listPackages(tools build.Tools, modules []string) map[string][]string {
	patterns := []string{library + "rdd", library + "accesslog", "std"}
	for _, module := range modules {
		patterns = append(patterns, module+"/...")
	}
	byName, err := tools.Packages(context.Background(), patterns...)
	if err != nil {
		fmt.Fprintln(os.Stderr, "hibana: packages will need an import:", printable.Text(err.Error()))
	}
	rank := func(path string) int { // the user's own first, then "text/template" before "html/template"
		if slices.ContainsFunc(modules, func(m string) bool { return strings.HasPrefix(path+"/", m+"/") }) {
			return 0
		}
		return len(path)
	}
	for name, paths := range byName {
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return rank(path) > 0 && (strings.HasPrefix(path, "vendor/") || slices.Contains(strings.Split(path, "/"), "internal"))
		})
		slices.SortFunc(paths, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(b, a)) })
		if byName[name] = paths; len(paths) == 0 {
			delete(byName, name)
		}
	}
	return byName
}

func (p *packages) open(path string) (io.ReadCloser, error) {
	if p.archives[path] == "" {
		if err := p.compile(path); err != nil {
			return nil, err
		}
	}
	return os.Open(p.archives[path])
}

func (p *packages) compile(path string) error {
	const slow = 3 * time.Second
	defer time.AfterFunc(slow, func() { fmt.Fprintln(os.Stderr, "hibana: compiling", printable.Line(path)) }).Stop()
	compiled, err := p.tools.Compile(p.ctx(), path, func(string) {})
	if err != nil && strings.Contains(err.Error(), "disabled by -mod=readonly") {
		return errors.New(`add it to a module with "go get", and start the shell there`)
	} else if err != nil {
		return err
	}
	for dependency, archive := range compiled {
		if known := p.archives[dependency]; known != "" && known != archive {
			return fmt.Errorf("package %s has changed since the shell loaded it; start the shell again", dependency)
		}
	}
	maps.Copy(p.archives, compiled)
	return nil
}
