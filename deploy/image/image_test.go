package main

import (
	"archive/tar"
	"crypto/x509"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestPushGivesEachPlatformItsProgramCertificatesAndZones(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	o := options{name: strings.TrimPrefix(server.URL, "http://") + "/hibana:test", entrypoint: "hibana", push: true}
	var targets []string
	for arch := range loaders {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "hibana"), []byte(arch), 0o600); err != nil {
			t.Fatal(err)
		}
		targets = append(targets, "linux/"+arch+"="+folder)
	}
	if err := o.run(targets); err != nil {
		t.Fatal(err)
	}

	for arch := range loaders {
		image := must(remote.Image(must(name.NewTag(o.name)), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch})))
		files := map[string][]byte{}
		archive := tar.NewReader(mutate.Extract(image))
		for header, err := archive.Next(); err != io.EOF; header, err = archive.Next() {
			files[must(header, err).Name] = must(io.ReadAll(archive))
		}
		if got := string(files["usr/local/bin/hibana"]); got != arch {
			t.Errorf("the image for %s has the program for %q", arch, got)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"]) {
			t.Errorf("the image for %s has no certificates", arch)
		}
		if _, err := time.LoadLocationFromTZData("Tokyo", files["usr/share/zoneinfo/Asia/Tokyo"]); err != nil {
			t.Errorf("the image for %s: %v", arch, err)
		}
	}
}
