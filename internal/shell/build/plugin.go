package build

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// EntryPackage is the import path that every entry is compiled under. Go then takes them for one package:
// unexported names are in reach, and the dynamic linker merges the declarations that several repeat.
const EntryPackage = "shell"

// Stacks show no name for the first function of a plugin, so that is one which nothing calls.
const (
	firstPackage = "hibanafirst"
	firstSource  = "package hibanafirst\nfunc Unnamed() {}\n"
	mainSource   = "package main\nimport (%q; %q)\nvar First, Run = %[1]s.Unnamed, %[2]s.%[3]s\n"
)

// Plugins builds the plugins of one session.
type Plugins struct {
	host Host
	// copied are the host's packages that plugins hold a copy of: see [Plugins.copyOwners].
	copied map[string]bool
	count  int
	// symbols returns the host's, and references has what each archive other than an entry's uses.
	symbols    func() (*symbolTable, error)
	references map[string][]string
	warnOnce   sync.Once
}

// NewPlugins returns a builder that keeps its plugins in [Tools.Scratch], and has the given packages copied from the start.
func NewPlugins(host Host, copied ...string) *Plugins {
	p := &Plugins{host: host, copied: map[string]bool{}, references: map[string][]string{}}
	if host.Shared {
		p.symbols = sync.OnceValues(func() (*symbolTable, error) { return readSymbolTable(host.symbols()) })
		go p.symbols() //nolint:errcheck // the first link gets it
	}
	for _, path := range copied {
		p.copied[path] = true
	}
	return p
}

// Build returns the path of a plugin whose variable Run is the named function of the first of the sources that
// compiles, as the only file of [EntryPackage]. The archives hold all that they import.
func (p *Plugins) Build(ctx context.Context, sources []string, function string, archives Archives) (string, error) {
	p.count++
	dir, path := filepath.Join(p.host.Scratch, strconv.Itoa(p.count)), fmt.Sprint(EntryPackage, "/", p.count)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)

	archives = maps.Clone(archives)
	archives[firstPackage], archives[EntryPackage] = "first.a", "entry.a"
	main := fmt.Sprintf(mainSource, firstPackage, EntryPackage, function)
	if p.host.Shared {
		main += registrationImport
	}
	if err := writeFiles(dir, map[string]string{"first.go": firstSource, "main.go": main, "importcfg": archives.config()}); err != nil {
		return "", err
	}
	if err := p.host.compileEntry(ctx, dir, sources); err != nil {
		return "", err
	}
	for _, unit := range [][2]string{{firstPackage, "first"}, {path, "main"}} {
		if err := p.host.compile(ctx, dir, unit[0], unit[1]); err != nil {
			return "", err
		}
	}
	if p.host.Shared {
		if err := p.host.addRegistration(ctx, dir, path); err != nil {
			return "", err
		}
	}
	return dir + ".so", p.link(ctx, dir, path, archives)
}

func (h Host) compileEntry(ctx context.Context, dir string, sources []string) (err error) {
	for _, source := range sources {
		if err := writeFiles(dir, map[string]string{"entry.go": source}); err != nil {
			return err
		}
		if err = h.compile(ctx, dir, EntryPackage, "entry"); err == nil {
			break
		}
	}
	return err
}

func (h Host) compile(ctx context.Context, dir, path, file string) error {
	cmd := h.tool(ctx, dir, "compile", append(compilerFlags(), "-p", path, "-complete", "-pack", "-nolocalimports",
		fmt.Sprint("-c=", min(runtime.GOMAXPROCS(0), 8)), "-trimpath", dir, "-importcfg", "importcfg", "-o", file+".a", file+".go")...)
	diagnostics, err := Output(cmd)
	if err != nil && diagnostics != "" {
		return errors.New(strings.TrimSpace(diagnostics))
	}
	return err
}

func (p *Plugins) link(ctx context.Context, dir, path string, archives Archives) error {
	args := []string{"-buildmode=plugin", "-pluginpath", path, "-o", dir + ".so", "-extld", p.host.CC}
	if !p.host.Shared {
		return p.host.link(ctx, dir, archives.config(), "main.a", args...)
	}
	against := func(symbols string) error {
		return p.host.link(ctx, dir, archives.config()+p.sharedConfig(symbols), "main.a", append(args, "-linkshared", "-r=")...)
	}
	for {
		excerpt, err := p.writeExcerpt(dir, archives)
		if err == nil {
			err = against(excerpt)
		}
		if cause := err; err != nil && !distantMethod.MatchString(err.Error()) {
			// Another release of the linker may want what the excerpt lacks.
			if err = against(p.host.symbols()); err == nil {
				p.warnOnce.Do(func() { slog.Warn("entries need all the host's symbols, and so link slowly", "cause", cause) })
			}
		}
		if err == nil || !p.copyOwners(err.Error()) {
			return err
		}
	}
}
