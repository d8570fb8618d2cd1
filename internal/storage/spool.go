package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/sys/scratch"
)

// ScratchFile makes an empty file that is removed with s at the latest.
func (s *Stores) ScratchFile() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scratch == nil {
		dirs, err := scratch.NewSet(conf.LocalDir.Get(s.settings), slog.New(slog.DiscardHandler)) // the application has warned
		if err != nil {
			return nil, err
		}
		s.scratch = dirs
	}
	f, err := os.CreateTemp(scratch.Pick(s.scratch.Paths(), rand.Int()), "")
	return f, scratch.Explain(err)
}

// spool copies a stream to a scratch file.
func (s *Stores) spool(ctx context.Context, fsys FS, p Path) (File, error) {
	dst, err := s.ScratchFile()
	if err != nil {
		return File{}, err
	}
	if _, ok := fsys.(Local); ok {
		fsys = localStreams{}
	}
	// To open a pipe or read a terminal blocks, and nothing portable interrupts it, so the copy may be left behind.
	var size int64
	done := make(chan error, 1)
	go func() {
		src, err := fsys.Open(ctx, p.Name)
		if err == nil {
			stop := context.AfterFunc(ctx, func() { src.Close() })
			size, err = io.Copy(struct{ io.Writer }{dst}, struct{ io.Reader }{src}) // no splice, which would hold dst open
			stop()
			src.Close() // before done, or the pipe's next writer could meet this reader and lose its data
		}
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if err := errors.Join(context.Cause(ctx), err, dst.Close()); err != nil {
		_ = os.Remove(dst.Name())
		return File{}, fmt.Errorf("reading %s: %w", p, scratch.Explain(err))
	}
	spooled, err := LocalPath(dst.Name())
	return File{Path: p, Size: size, Spooled: spooled}, err
}

// isOwnDescriptor reports whether p would mean another file in another process.
func isOwnDescriptor(p Path) bool {
	return p.IsLocal() && (p.Name == "/dev/stdin" || strings.HasPrefix(p.Name, "/dev/fd/") || strings.HasPrefix(p.Name, "/proc/self/"))
}

// localStreams opens a pipe in such a way that Close interrupts a read.
type localStreams struct{ Local }

func (localStreams) Open(_ context.Context, name string) (Reader, error) {
	return os.Open(osName(name))
}

// standardInput opens every name as [os.Stdin], which has no name on Windows, or if it is a socket.
type standardInput struct{ Local }

func (standardInput) Open(context.Context, string) (Reader, error) { return unclosed{os.Stdin}, nil }

type unclosed struct{ Reader }

func (unclosed) Close() error { return nil }
