package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Archives maps import paths to compiled packages in the go command's cache.
type Archives map[string]string

// Compile returns a package and all that it imports. It calls progress with the import path of each that
// is not in the cache.
func (t Tools) Compile(ctx context.Context, path string, progress func(path string)) (Archives, error) {
	cmd := t.Go(ctx, "list", "-mod=readonly", "-export", "-deps", "-v", "-race=false", "-cover=false", "-pgo=off", "-buildvcs=false",
		"-overlay="+OverlayFile, "-gcflags=all="+strings.Join(compilerFlags(), " "), "-asmflags=all="+assemblerFlags(),
		"-f={{if .Export}}{{.ImportPath}} {{.Export}}{{end}}", "--", path)
	log := &compileLog{progress: progress}
	cmd.Stderr = log
	listed, err := Output(cmd)
	if err != nil && log.messages != nil {
		return nil, errors.New(strings.Join(log.messages, "\n"))
	}
	archives := Archives{}
	for line := range strings.Lines(listed) {
		path, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		archives[path] = file
	}
	return archives, err
}

// compileLog splits the go command's standard error into the packages that -v names and the rest.
type compileLog struct {
	progress func(path string)
	partial  string
	messages []string
}

func (l *compileLog) Write(p []byte) (int, error) {
	lines := strings.Split(l.partial+string(p), "\n")
	l.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if strings.ContainsAny(line, " \t") {
			l.messages = append(l.messages, line)
		} else {
			l.progress(line)
		}
	}
	return len(p), nil
}

// Packages returns the import paths of the packages that match the patterns, by name, leaving out commands.
func (t Tools) Packages(ctx context.Context, patterns ...string) (map[string][]string, error) {
	listed, err := Output(t.Go(ctx, append([]string{"list", "-mod=readonly", "-e", "-find", "-f={{.Name}} {{.ImportPath}}", "--"}, patterns...)...))
	byName := map[string][]string{}
	for line := range strings.Lines(listed) {
		if f := strings.Fields(line); len(f) == 2 && f[0] != "main" {
			byName[f[0]] = append(byName[f[0]], f[1])
		}
	}
	return byName, err
}

// config is the file that tells the compiler and the linker where packages are.
func (a Archives) config() string {
	var b strings.Builder
	for _, path := range slices.Sorted(maps.Keys(a)) {
		fmt.Fprintf(&b, "packagefile %s=%s\n", path, a[path])
	}
	return b.String()
}
