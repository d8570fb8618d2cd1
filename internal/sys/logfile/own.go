package logfile

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"
)

// ownPoll is how often a process looks at its own output. A file outgrows its limit by what is printed meanwhile.
const ownPoll = 100 * time.Millisecond

// RotateOwnOutput rotates this process's standard output and error, which are the files stdout and stderr in dir,
// until ctx ends. They stay files, not pipes, so that the report of a crash is never lost.
func RotateOwnOutput(ctx context.Context, dir string, policy Policy) {
	ticker := time.NewTicker(ownPoll)
	defer ticker.Stop()
	streams := map[string]*os.File{"stdout": os.Stdout, "stderr": os.Stderr}
	for checked := time.Now(); len(streams) > 0; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		expired := policy.expired(checked)
		checked = time.Now()
		for name, stream := range streams {
			if err := rotateStream(stream, filepath.Join(dir, name), policy, expired); err != nil {
				slog.Warn("this process's "+name+" is no longer rotated", "err", err)
				delete(streams, name)
			}
		}
	}
}

// rotateStream points an open file at a new one, if the log is full or has expired.
func rotateStream(stream *os.File, log string, policy Policy, expired bool) error {
	info, err := os.Stat(log)
	if err != nil {
		return err
	}
	if full := policy.MaxSize > 0 && info.Size() >= policy.MaxSize; info.Size() == 0 || !full && !expired {
		return nil
	}
	return rotate(log, policy, func(next *os.File) error {
		return errors.Join(next.Chmod(info.Mode()), redirect(stream, next), next.Close())
	})
}
