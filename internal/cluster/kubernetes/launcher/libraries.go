package launcher

import (
	"debug/elf"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// The stock image has no C library, so a dynamically linked program, such as the shell, brings its machine's.
// The image's loaders are links into libraryDir, and an image with a real one uses its own libraries.

// loaderOf returns the dynamic loader that a program names, or "" if it names none.
func loaderOf(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open()) // a damaged program fails when it is started
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}

var listedLibrary = regexp.MustCompile(`(?m)^\s*([^\s/]+) => (/.*) \(0x`)

// librariesOf returns the paths of a program's loader and libraries, by name. It finds none for a program that is
// static or cannot run on this machine.
func librariesOf(program string) map[string]string {
	loader := loaderOf(program)
	if !strings.HasPrefix(loader, "/lib") {
		return nil
	}
	listed, err := exec.Command(loader, "--list", program).Output() // as ldd does
	if err != nil {
		return nil
	}
	paths := map[string]string{filepath.Base(loader): loader}
	for _, match := range listedLibrary.FindAllStringSubmatch(string(listed), -1) {
		paths[match[1]] = match[2]
	}
	return paths
}

// usesOwnLibraries reports whether a program's loader in this pod is the one that came with it.
func usesOwnLibraries(program string) bool {
	loader, err := filepath.EvalSymlinks(loaderOf(program))
	return err == nil && filepath.Dir(loader) == filepath.Join(HomeDir, libraryDir)
}
