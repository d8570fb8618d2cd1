package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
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
	dir  string
	// copied are the host's packages that plugins hold a copy of: see [Plugins.copyOwners].
	copied map[string]bool
	count  int
}

// NewPlugins returns a builder that keeps its plugins in dir, and has the given packages copied from the start.
func NewPlugins(host Host, dir string, copied ...string) *Plugins {
	p := &Plugins{host: host, dir: dir, copied: map[string]bool{}}
	for _, path := range copied {
		p.copied[path] = true
	}
	return p
}

// Build returns the path of a plugin whose variable Run is the named function of source, a file of
// [EntryPackage]. The archives hold all that source imports.
func (p *Plugins) Build(ctx context.Context, source, function string, archives Archives) (string, error) {
	p.count++
	dir, path := filepath.Join(p.dir, strconv.Itoa(p.count)), fmt.Sprint(EntryPackage, "/", p.count)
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
	if err := writeFiles(dir, map[string]string{"first.go": firstSource, "entry.go": source, "main.go": main, "importcfg": archives.config()}); err != nil {
		return "", err
	}
	for _, unit := range [][2]string{{firstPackage, "first"}, {EntryPackage, "entry"}, {path, "main"}} {
		if err := p.host.compile(ctx, dir, unit[0], unit[1]); err != nil {
			return "", err
		}
	}
	if p.host.Shared {
		if err := p.host.addRegistration(ctx, dir, path); err != nil {
			return "", err
		}
	}
	err := p.link(ctx, dir, path, archives)
	for err != nil && p.copyOwners(err.Error()) {
		err = p.link(ctx, dir, path, archives)
	}
	return dir + ".so", err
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
	args, config := []string{"-buildmode=plugin", "-pluginpath", path, "-o", dir + ".so", "-extld", p.host.CC}, archives.config()
	if p.host.Shared {
		args, config = append(args, "-linkshared", "-r="), config+p.sharedConfig()
	}
	return p.host.link(ctx, dir, config, "main.a", args...)
}
