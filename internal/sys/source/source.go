// Package source sets up and builds Go programs against the copy of the library that the hibana
// command carries.
package source

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hibana-go/hibana"
	"github.com/hibana-go/hibana/internal/sys/version"
)

// Module is the library's module path.
const Module = version.Module

// Unpack writes the library's module, without its tests, into dir. The copy records its commit.
func Unpack(dir string) error {
	return eachFile(func(name string, content []byte) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return os.WriteFile(path, content, 0o666)
	})
}

// Cached returns a folder in the user's cache that holds what [Unpack] writes. Its name depends
// only on the content, so Go's build cache stays valid between runs. Callers must not change it.
func Cached() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place for the library's source: %w", err)
	}
	digest := sha256.New()
	if err := eachFile(func(name string, content []byte) error {
		_, err := fmt.Fprintf(digest, "%s %d\n%s", name, len(content), content)
		return err
	}); err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "hibana", "source", fmt.Sprintf("%.8x", digest.Sum(nil)))
	if exists(dir) {
		return dir, nil
	}
	if err := unpackAtomically(dir); err != nil && !exists(dir) { // another process may have won
		return "", fmt.Errorf("unpack the library's source: %w", err)
	}
	return dir, nil
}

func unpackAtomically(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".unpacking-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := Unpack(staging); err != nil {
		return err
	}
	return os.Rename(staging, dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func eachFile(visit func(name string, content []byte) error) error {
	return fs.WalkDir(hibana.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
			return nil
		case name == version.CommitFile:
			return visit(name, []byte(version.Commit()+"\n"))
		}
		content, err := hibana.Source.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, content)
	})
}
