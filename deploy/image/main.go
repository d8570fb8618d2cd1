// Image builds Hibana's container image without Docker. It is a module of its own, so that neither jobs nor the
// command depend on its libraries.
//
// Usage:
//
//	image [flags] OS/ARCH=FOLDER...
//
// The programs in each FOLDER go to /usr/local/bin of that platform's image.
package main

import (
	"archive/tar"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

type options struct {
	name, archive, entrypoint string
	push                      bool
}

func main() {
	var o options
	flag.StringVar(&o.name, "name", "localhost/hibana:latest", "the image's `NAME`")
	flag.StringVar(&o.archive, "o", "", "write an OCI archive to `FILE`")
	flag.StringVar(&o.entrypoint, "entrypoint", "hibana", "the `PROGRAM` that the image runs")
	flag.BoolVar(&o.push, "push", false, "push the image, with the credentials of docker login or podman login")
	flag.Parse()
	if err := o.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func (o options) run(targets []string) error {
	if len(targets) == 0 || o.archive == "" && !o.push {
		return errors.New("give -o FILE or -push, and at least one OS/ARCH=FOLDER")
	}
	tag, err := name.NewTag(o.name)
	if err != nil {
		return err
	}
	var index v1.ImageIndex = empty.Index
	for _, target := range targets {
		platformName, folder, ok := strings.Cut(target, "=")
		if !ok {
			return fmt.Errorf("want OS/ARCH=FOLDER, not %q", target)
		}
		platform, err := v1.ParsePlatform(platformName)
		if err != nil {
			return err
		}
		image, err := build(*platform, folder, o.entrypoint)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	if o.archive != "" {
		if err := writeArchive(o.archive, o.name, index); err != nil {
			return err
		}
	}
	if o.push {
		return remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	}
	return nil
}

func writeArchive(path, imageName string, index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", "hibana-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{"org.opencontainers.image.ref.name": imageName, "io.containerd.image.name": imageName}
	if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close())
}
