package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/rpc"
)

// fetch returns the cached file of a blob, which it downloads once. It waits for a master that is away.
func (w *worker) fetch(ctx context.Context, hash string) (path string, err error) {
	for {
		path, err = w.fetchOnce(ctx, hash)
		if !masterIsAway(err) {
			return path, err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return "", err
		}
	}
}

func masterIsAway(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, rpc.ErrForeignPeer)
}

func (w *worker) fetchOnce(ctx context.Context, hash string) (string, error) {
	entry, _ := w.fetching.LoadOrStore(hash, new(sync.Mutex))
	turn := entry.(*sync.Mutex)
	turn.Lock()
	defer turn.Unlock()
	defer w.fetching.CompareAndDelete(hash, entry)

	if path, err := w.blobs.Use(hash); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	content, err := w.conn.Load().Get(ctx, wire.BlobPath(hash))
	if err != nil {
		return "", fmt.Errorf("downloading from the master: %w", err)
	}
	defer content.Close()
	if err := w.blobs.Put(hash, content); err != nil {
		return "", fmt.Errorf("downloading from the master: %w", err)
	}
	w.log.Info("downloaded", "sha256", hash)
	return w.blobs.Use(hash)
}

// stage puts a blob in a driver's working folder: a copy, since the driver may change it.
func (w *worker) stage(ctx context.Context, hash, dir, name string) error {
	if err := wire.CheckFileName(name); err != nil {
		return err
	}
	cached, err := w.fetch(ctx, hash)
	if err != nil {
		return err
	}
	from, err := os.Open(cached)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
