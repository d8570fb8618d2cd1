package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const (
	partPrefix    = "part-"
	successName   = "_SUCCESS"
	stagingPrefix = ".hibana-staging-"
	// openName is a file that is in the staging folder for as long as attempts may write there.
	openName = "open"
)

// SaveMode says what a save does if its folder exists.
type SaveMode int

// The modes.
const (
	RefuseExisting SaveMode = iota
	ReplaceAll
	ReplaceSubfolders // only those that the save writes
)

// Output is a save under way, as plain data. The driver begins it, each task attempt writes files of its own in
// Staging, and the driver commits those of one attempt for each partition, or aborts. Dir does not change before that.
type Output struct {
	Dir, Staging Path
	Mode         SaveMode
}

// BeginOutput checks that dir may be written, and makes the staging folder.
func (s *Stores) BeginOutput(ctx context.Context, dir string, mode SaveMode) (Output, error) {
	p, err := s.Resolve(dir)
	if err != nil {
		return Output{}, err
	}
	fsys, err := s.FS(ctx, p)
	if err != nil {
		return Output{}, err
	}
	o := Output{Dir: p, Mode: mode}
	exists, err := o.checkDir(ctx, fsys)
	if err != nil {
		return Output{}, err
	}
	// Inside is sure to be on the same disk and writable. Beside it, a new folder can appear in one step.
	o.Staging = p.Join(o.stagingFamily() + rand.Text()[:16])
	if _, flat := fsys.(ObjectStore); !exists && !flat {
		o.Staging = p.Join("..", o.Staging.Base())
	}
	if err := touch(ctx, fsys, o.Staging.Join(openName)); err != nil {
		return Output{}, errors.Join(fmt.Errorf("cannot write to %s: %w", p, err), s.AbortOutput(ctx, o))
	}
	return o, nil
}

// AbortOutput removes all that a save has written. It works even if ctx is cancelled.
func (s *Stores) AbortOutput(ctx context.Context, o Output) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	fsys, err := s.FS(ctx, o.Staging)
	if err != nil {
		return err
	}
	if _, err := fsys.Stat(ctx, o.Staging.Name); err != nil && ctx.Err() == nil && o.Staging.IsLocal() {
		return nil // it was never made
	}
	return o.removeStaging(ctx, fsys)
}

func (o Output) removeStaging(ctx context.Context, fsys FS) (err error) {
	// From here on, attempts that are still running clean up after themselves. One may get in the way a few times.
	_ = fsys.Remove(ctx, o.Staging.Join(openName).Name)
	for range 3 {
		if err = fsys.Remove(ctx, o.Staging.Name); err == nil {
			break
		}
	}
	return err
}

// stagingFamily starts the name of every staging folder for this output.
func (o Output) stagingFamily() string {
	return fmt.Sprintf("%s%08x-", stagingPrefix, crc32.ChecksumIEEE([]byte(o.Dir.Base())))
}

// checkDir reports whether the folder exists, and refuses it if the mode says so.
func (o Output) checkDir(ctx context.Context, fsys FS) (exists bool, err error) {
	info, err := fsys.Stat(ctx, o.Dir.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot write to %s: %w", o.Dir, err)
	}
	if info.Kind != Folder {
		return false, existsError(o.Dir.String() + " already exists and is not a folder")
	}
	if _, flat := fsys.(ObjectStore); flat {
		entries, err := fsys.List(ctx, o.Dir.Name)
		if err != nil || !slices.ContainsFunc(entries, func(e Info) bool { return !isStaging(e.Name) }) {
			return false, err
		}
	}
	switch {
	case o.Mode == RefuseExisting:
		return false, existsError(o.Dir.String() + " already exists; choose a new folder, or replace it with the Overwrite option")
	case o.Mode == ReplaceAll && isPrecious(o.Dir):
		return false, fmt.Errorf("will not overwrite %s: it is a root, or holds the working or home folder", o.Dir)
	}
	return true, nil
}

type existsError string

func (e existsError) Error() string { return string(e) }
func (existsError) Unwrap() error   { return fs.ErrExist }

// isPrecious catches the slips, such as an empty variable in a path, that would make Overwrite a disaster.
func isPrecious(dir Path) bool {
	if dir.Name == "/" || !dir.IsLocal() {
		return dir.Name == "/"
	}
	target, err := os.Stat(dir.String())
	if err != nil {
		return false
	}
	for _, find := range []func() (string, error){os.Getwd, os.UserHomeDir} {
		name, err := find()
		if err != nil {
			continue
		}
		for p, err := LocalPath(name); err == nil && p.Name != "/"; p = p.Join("..") {
			if info, err := os.Stat(p.String()); err == nil && os.SameFile(info, target) {
				return true
			}
		}
	}
	return false
}

func isStaging(name string) bool { return strings.HasPrefix(name, stagingPrefix) }

func touch(ctx context.Context, fsys FS, p Path) error {
	w, err := fsys.Create(ctx, p.Name)
	if err != nil {
		return err
	}
	return w.Close()
}
