package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file has what it takes to link a plugin against the host, as Go links a program against a shared library.

// symbols is a shared library with the same symbols as the executable. Only the Go linker reads it.
func (h Host) symbols() string { return filepath.Join(h.Dir, "symbols") }

// Plugins are linked with -lsymbols, which must find nothing: their symbols come from the executable.
const emptyLibrary, emptyArchive = "libsymbols.a", "!<arch>\n"

// linkTwice stands in for the C compiler. The Go linker keeps and exports every symbol only when it
// makes a shared library, but executors need a single file that runs. So the same objects become both.
const linkTwice = `#!/bin/sh
case " $* " in *" -shared "*) ;; *) exec $CC "$@" ;; esac
$CC "$@" &
for arg; do shift; [ "$arg" = -shared ] || set -- "$@" "$arg"; done
$CC "$@" -pie -rdynamic -o unfinished && wait $!
`

// A plugin announces itself to the runtime through runtime.addmoduledata, which the linker takes to be in
// the plugin. This one jumps to the host's, and main keeps the linker from dropping the import.
const (
	registrationImport = `//go:cgo_import_dynamic host_addmoduledata runtime.addmoduledata.abi0 ""` + "\n"
	registration       = `#define NOSPLIT_NOFRAME 516
TEXT runtime·addmoduledata(SB), NOSPLIT_NOFRAME, $0-0
	JMP host_addmoduledata(SB)
TEXT ·main(SB), NOSPLIT_NOFRAME, $0-0
	JMP host_addmoduledata(SB)
`
)

// addRegistration adds [registration] to main.a, whose import path is path.
func (h Host) addRegistration(ctx context.Context, dir, path string) error {
	if err := writeFiles(dir, map[string]string{"register.s": registration}); err != nil {
		return err
	}
	if _, err := Output(h.tool(ctx, dir, "asm", append(strings.Fields(assemblerFlags()), "-p", path, "-o", "register.o", "register.s")...)); err != nil {
		return err
	}
	object, objectErr := os.ReadFile(filepath.Join(dir, "register.o"))
	archive, archiveErr := os.ReadFile(filepath.Join(dir, "main.a"))
	if err := errors.Join(objectErr, archiveErr); err != nil {
		return err
	}
	archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s", "register.o", 0, 0, 0, 0o644, len(object), object, make([]byte, len(object)%2))
	return os.WriteFile(filepath.Join(dir, "main.a"), archive, 0o600)
}

// writeExcerpt returns the path of a library with those of the host's symbols that the plugin in dir may use.
// The linker takes a second to read all 200,000.
func (p *Plugins) writeExcerpt(dir string, archives Archives) (string, error) {
	table, err := p.symbols()
	if err != nil {
		return "", err
	}
	names := references(filepath.Join(dir, "main.a"))
	for path, file := range archives {
		switch {
		case !filepath.IsAbs(file):
			names = append(names, references(filepath.Join(dir, file))...)
		case p.host.Archives[path] == "" || p.copied[path]:
			if _, known := p.references[file]; !known {
				p.references[file] = references(file)
			}
			names = append(names, p.references[file]...)
		}
	}
	path := filepath.Join(dir, filepath.Base(p.host.symbols()))
	return path, errors.Join(os.WriteFile(path, table.excerpt(names), 0o600), writeFiles(dir, map[string]string{emptyLibrary: emptyArchive}))
}

// sharedConfig tells the linker which packages to take from the host.
func (p *Plugins) sharedConfig(symbols string) string {
	var b strings.Builder
	for path := range p.host.Archives {
		if !p.copied[path] {
			fmt.Fprintf(&b, "packageshlib %s=%s\n", path, symbols)
		}
	}
	return b.String()
}

var distantMethod = regexp.MustCompile(`cannot target DYNIMPORT sym in section-relative reloc: (.*)`)

// copyOwners reports whether the linker's complaint led to more packages to copy. A plugin repeats the
// descriptor of each instance of a generic type, and the linker wants the methods beside it, but the
// compiler leaves some of them to the imported package that first named the instance.
func (p *Plugins) copyOwners(complaint string) (found bool) {
	var methods []string
	for _, match := range distantMethod.FindAllStringSubmatch(complaint, -1) {
		methods = append(methods, match[1])
	}
	// That package is most often the type's own or an argument's.
	for _, namedOnly := range []bool{true, false} {
		for path, file := range p.host.Archives {
			if methods == nil || p.copied[path] || namedOnly && !strings.Contains(strings.Join(methods, " "), path+".") {
				continue
			}
			archive, _ := os.ReadFile(file) // then the complaint stands
			if slices.ContainsFunc(methods, func(m string) bool { return bytes.Contains(archive, []byte(m)) }) {
				p.copied[path], found = true, true
			}
		}
		if found {
			break
		}
	}
	return found
}
