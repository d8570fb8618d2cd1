package storage

import (
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const localScheme = "file"

// Path is an absolute path as plain data. It means the same in every process.
type Path struct {
	Scheme    string // lower case; "file" for the local file system
	Authority string // a host, name service or bucket
	Name      string // as [FS] takes it
}

// String returns a local path as the system writes it, and any other as a URL without escapes.
func (p Path) String() string {
	if p.IsLocal() {
		return osName(p.Name)
	}
	return p.Scheme + "://" + p.Authority + p.Name
}

// IsLocal reports whether p is on the local file system.
func (p Path) IsLocal() bool { return p.Scheme == localScheme }

// Join returns the path of elems below p.
func (p Path) Join(elems ...string) Path {
	p.Name = path.Join(p.Name, path.Join(elems...))
	return p
}

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(p.Name) }

// LocalPath returns the absolute path of a local file, whatever the default file system is.
func LocalPath(name string) (Path, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return Path{}, err
	}
	if runtime.GOOS == "windows" {
		// C:\a is /C:/a, and \\host\share\a keeps its volume as one element.
		volume := filepath.VolumeName(abs)
		abs = path.Clean("/" + volume + filepath.ToSlash(abs[len(volume):]))
	}
	return Path{Scheme: localScheme, Name: abs}, nil
}

func osName(name string) string {
	if runtime.GOOS != "windows" {
		return name
	}
	if name = filepath.FromSlash(strings.TrimPrefix(name, "/")); name == filepath.VolumeName(name) {
		name += `\`
	}
	return name
}

// A scheme has two letters or more, unlike a Windows drive. Hadoop also writes file:/a.
var urlPattern = regexp.MustCompile(`(?s)^([a-zA-Z][a-zA-Z0-9+.-]+):(?://([^/]*))?(/.*)?$`)

// parseURL does no unescaping: %, ? and # are ordinary characters of a name, as in Hadoop.
func parseURL(s string) (Path, bool) {
	m := urlPattern.FindStringSubmatch(s)
	if m == nil || strings.HasSuffix(s, ":") && m[2]+m[3] == "" {
		return Path{}, false
	}
	return Path{strings.ToLower(m[1]), m[2], path.Clean("/" + m[3])}, true
}
