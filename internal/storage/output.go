package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	partPrefix    = "part-"
	successName   = "_SUCCESS"
	stagingPrefix = ".hibana-staging-"
)

// SaveMode says what a save does if its folder exists.
type SaveMode int

// The modes.
const (
	RefuseExisting SaveMode = iota
	ReplaceAll
	ReplaceSubfolders // only those that the save writes
	ReplaceSelected   // the subfolders that a [Table] selects, whether or not the save writes them
	AddFiles          // under names that no other save uses
)

// Output is a save under way, as plain data. The driver begins it, each task attempt writes files of its own in
// Staging, and the driver commits those of one attempt for each partition, or aborts. Dir does not change before that.
type Output struct {
	Dir, Staging Path
	Mode         SaveMode
	// Durable says that there is old data to replace, so attempts sync their files.
	Durable bool
	// Implied says that Dir is a folder that an object store made for the staging folder's sake, and will keep.
	Implied bool
	// Prefix starts the name of each file, before its number.
	Prefix string
}

// newPrefix returns the [Output.Prefix] of a save. Added files get the time, so that they are read in
// the order in which they were saved, and random letters, so that no two saves use one name.
func newPrefix(mode SaveMode) string {
	if mode != AddFiles {
		return partPrefix
	}
	now := strings.Replace(time.Now().UTC().Format("20060102150405.000"), ".", "", 1)
	return partPrefix + now + "-" + strings.ToLower(rand.Text()[:16]) + "-"
}

// addedPrefix matches the start of a name from [newPrefix] for AddFiles.
var addedPrefix = regexp.MustCompile(`^` + partPrefix + `\d{17}-`)

func (o Output) partName(subfolder string, number int, suffix string) string {
	return path.Join(subfolder, fmt.Sprintf("%s%05d%s", o.Prefix, number, suffix))
}

// Renumber names the parts of each subfolder by their order, from 0, and not by their partitions.
func (o Output) Renumber(parts []Part) {
	counts := map[string]int{}
	for i, part := range parts {
		subfolder, name := path.Split(part.Final)
		suffix := strings.TrimLeft(strings.TrimPrefix(name, o.Prefix), "0123456789")
		parts[i].Final = o.partName(subfolder, counts[subfolder], suffix)
		counts[subfolder]++
	}
}

// BeginOutput checks that dir may be written, and makes the staging folder. On the way it finishes
// a commit that a dead run left there, and removes what dead runs left in and beside the folder.
func (s *Stores) BeginOutput(ctx context.Context, dir string, mode SaveMode) (Output, error) {
	p, err := s.Resolve(dir)
	if err != nil {
		return Output{}, err
	}
	fsys, err := s.FS(ctx, p)
	if err != nil {
		return Output{}, err
	}
	if err := s.newCommitWatch().settle(ctx, fsys, p); err != nil {
		return Output{}, err
	}
	folder := outputFolder{fsys, p, s.logger()}
	entries, found, err := s.inspect(ctx, folder, mode)
	if err != nil {
		return Output{}, err
	}
	// Inside is sure to be on the same disk and writable. Beside it, a new folder can appear in one step.
	parent := p
	if !found && !isObjectStore(fsys) {
		parent = p.Join("..")
	}
	implied := false
	if _, keepsFolders := fsys.(Pruner); keepsFolders && !found && isObjectStore(fsys) {
		existed, err := exists(ctx, fsys, p) // an empty folder may be there for its access rights
		implied = !existed && err == nil
	}
	own, err := newLease(ctx, fsys, parent, stagingPrefix)
	if err != nil {
		return Output{}, fmt.Errorf("cannot write to %s: %w", p, err)
	}
	s.keep(own)
	sweepStaging(ctx, own, p, entries)
	if !isObjectStore(fsys) {
		beside, _ := fsys.List(ctx, p.Join("..").Name) // the user need not have the right
		sweepStaging(ctx, own, p.Join(".."), beside)
	}
	return Output{Dir: p, Staging: own.dir, Mode: mode, Durable: found, Implied: implied, Prefix: newPrefix(mode)}, nil
}

// AbortOutput removes all that a save has written, in place of CommitOutput. It works even if ctx is cancelled.
func (s *Stores) AbortOutput(ctx context.Context, o Output) error {
	own := s.take(o.Staging)
	if own == nil {
		return nil
	}
	err := own.remove(ctx)
	if pruner, ok := own.fsys.(Pruner); ok && o.Implied {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		_ = pruner.Prune(ctx, o.Dir.Name) // it fails if another save is writing there
	}
	return err
}

// inspect lists an output folder and reports whether it exists. It refuses the folder if the mode says so.
func (s *Stores) inspect(ctx context.Context, f outputFolder, mode SaveMode) (entries []Info, found bool, err error) {
	info, err := f.fsys.Stat(ctx, f.dir.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("cannot write to %s: %w", f.dir, err)
	}
	if info.Kind != Folder {
		return nil, false, existsError(f.dir.String() + " already exists and is not a folder")
	}
	if mode != RefuseExisting || isObjectStore(f.fsys) {
		if entries, err = f.fsys.List(ctx, f.dir.Name); err != nil {
			return nil, false, fmt.Errorf("cannot write to %s: %w", f.dir, err)
		}
	}
	switch {
	case isObjectStore(f.fsys) && !slices.ContainsFunc(entries, func(e Info) bool { return !isBookkeeping(e.Name) }):
		return entries, false, nil
	case mode == RefuseExisting:
		err = existsError(f.dir.String() + " already exists; choose a new folder, or replace it with the Overwrite option")
	case mode == ReplaceAll && s.isPrecious(f.dir):
		err = fmt.Errorf("will not overwrite %s: it is a root, or holds the working or home folder", f.dir)
	case mode != ReplaceAll:
		err = f.checkUnleased(ctx, entries)
	}
	return entries, true, err
}

type existsError string

func (e existsError) Error() string { return string(e) }
func (existsError) Unwrap() error   { return fs.ErrExist }

// isPrecious catches the slips, such as an empty variable in a path, that would make Overwrite a disaster.
func (s *Stores) isPrecious(dir Path) bool {
	if dir.Name == "/" {
		return true
	}
	if home, ok := homes[dir.Scheme]; ok {
		return strings.HasPrefix(home(s.settings)+"/", dir.Name+"/")
	}
	if !dir.IsLocal() {
		return false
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

// isBookkeeping reports whether an entry of an output folder belongs to saves under way, and not to the data.
func isBookkeeping(name string) bool {
	return name == claimsName || strings.HasPrefix(name, stagingPrefix)
}
