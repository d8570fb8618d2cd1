package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	programFolder = "/usr/local/bin"
	// libraryFolder is where a pod puts the C libraries that come with a dynamically linked program.
	// Package launcher, in internal/cluster/kubernetes, has the same path.
	libraryFolder = "/var/hibana/lib"
)

// loaders are the paths at which programs expect the dynamic loader of glibc or musl. The image has no C library, so
// they are links into libraryFolder.
var loaders = map[string][]string{
	"amd64": {"lib64/ld-linux-x86-64.so.2", "lib/ld-musl-x86_64.so.1"},
	"arm64": {"lib/ld-linux-aarch64.so.1", "lib/ld-musl-aarch64.so.1"},
}

// entry is a file, a folder or a link.
type entry struct {
	kind    byte
	mode    int64
	content []byte
	target  string
}

func textFile(content []byte) entry { return entry{kind: tar.TypeReg, mode: 0o644, content: content} }

// build returns the image of one platform. The same programs always give the same digest.
func build(platform v1.Platform, folder, entrypoint string) (v1.Image, error) {
	if _, err := os.Stat(filepath.Join(folder, entrypoint)); err != nil {
		return nil, fmt.Errorf("the entrypoint: %w", err)
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       "65532:65532",
			Env:        []string{"PATH=" + programFolder, "HOME=/tmp"},
			Entrypoint: []string{path.Join(programFolder, entrypoint)},
		},
	})
	if err != nil {
		return nil, err
	}
	image = mutate.ConfigMediaType(mutate.MediaType(image, types.OCIManifestSchema1), types.OCIConfigJSON)

	base, err := baseFiles(platform.Architecture)
	if err != nil {
		return nil, err
	}
	if image, err = addLayer(image, base); err != nil {
		return nil, err
	}
	programs, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, program := range programs {
		content, err := os.ReadFile(filepath.Join(folder, program.Name()))
		if err != nil {
			return nil, err
		}
		name := path.Join(programFolder[1:], program.Name())
		if image, err = addLayer(image, map[string]entry{name: {kind: tar.TypeReg, mode: 0o755, content: content}}); err != nil {
			return nil, err
		}
	}
	return image, nil
}

// baseFiles returns all that the image has besides its programs.
func baseFiles(arch string) (map[string]entry, error) {
	files := map[string]entry{
		"tmp":                               {kind: tar.TypeDir, mode: 0o1777},
		"etc/passwd":                        textFile([]byte("root:x:0:0::/root:\nhibana:x:65532:65532::/tmp:\n")),
		"etc/group":                         textFile([]byte("root:x:0:\nhibana:x:65532:\n")),
		"etc/ssl/certs/ca-certificates.crt": textFile(certificates()),
	}
	for _, loader := range loaders[arch] {
		files[loader] = entry{kind: tar.TypeSymlink, mode: 0o777, target: path.Join(libraryFolder, path.Base(loader))}
	}
	return files, addTimeZones(files)
}

// certificates returns Mozilla's roots. Those of this machine could include private ones.
func certificates() (encoded []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil { // a PEM file cannot say that a root is trusted only in part
			encoded = append(encoded, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return encoded
}

// addTimeZones adds the database that comes with Go.
func addTimeZones(files map[string]entry) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env GOROOT: %w", err)
	}
	zones, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(goroot)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return err
	}
	defer zones.Close()
	for _, zone := range zones.File {
		content, err := fs.ReadFile(zones, zone.Name)
		if err != nil {
			return err
		}
		files["usr/share/zoneinfo/"+zone.Name] = textFile(content)
	}
	return nil
}

func addLayer(image v1.Image, files map[string]entry) (v1.Image, error) {
	for _, name := range slices.Collect(maps.Keys(files)) {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			files[dir] = entry{kind: tar.TypeDir, mode: 0o755}
		}
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		e := files[name]
		if err := archive.WriteHeader(&tar.Header{Name: name, Typeflag: e.kind, Mode: e.mode, Linkname: e.target, Size: int64(len(e.content))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(e.content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}
