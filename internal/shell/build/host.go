package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Host is the program that loads entries, on the driver and on executors.
type Host struct {
	Tools
	// Dir holds the executable and what the linker needs to know of it.
	Dir string
	// Archives are the packages that it is made of.
	Archives Archives
}

// Executable returns the program's path. It exists once [Host.Link] has succeeded.
func (h Host) Executable() string { return filepath.Join(h.Dir, "hibana-shell") }

// Identity differs between any two hosts that could not load each other's plugins.
func (h Host) Identity() string { return fmt.Sprint(h.Shared, h.CC, h.Archives.config()) }

// Link makes the executable from the package main.
func (h Host) Link(ctx context.Context, main string) error {
	args := []string{"-extld", h.CC, "-o", "unfinished"}
	if h.Shared {
		if err := writeFiles(h.Dir, map[string]string{"cc": linkTwice, emptyLibrary: emptyArchive}); err != nil {
			return err
		}
		args = []string{"-extld", "./cc", "-o", h.symbols(), "-buildmode=shared"}
	}
	if err := h.link(ctx, h.Dir, h.Archives.config(), h.Archives[main], args...); err != nil {
		return err
	}
	return os.Rename(filepath.Join(h.Dir, "unfinished"), h.Executable())
}

// privateSymbols are those that the dynamic linker must not merge, since they differ from entry to entry:
// what the compiler numbers, such as the data of composite literals, and packages' checksums.
var privateSymbols = []string{EntryPackage + "..*", "go?link.pkghash*"}

func (h Host) link(ctx context.Context, dir, config, main string, args ...string) error {
	if err := writeFiles(dir, map[string]string{"linkcfg": config, "private": "{ local: " + strings.Join(privateSymbols, "; ") + "; };\n"}); err != nil {
		return err
	}
	external := "-s -Wl,--version-script=private"
	if runtime.GOOS == "darwin" {
		external = "-Wl,-unexported_symbol,_" + strings.Join(privateSymbols, ",-unexported_symbol,_")
	}
	cmd := h.tool(ctx, dir, "link", append(args, "-w", "-extldflags", external, "-importcfg", "linkcfg", main)...)
	cmd.Env = append(cmd.Env, "CC="+h.CC)
	_, err := Output(cmd)
	return err
}
