package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// File is an input file as it was listed. Readers see only its first Size bytes, so that a growing log
// gives every attempt the same records, and they fail rather than read another file under its name.
type File struct {
	Path      Path
	Size      int64
	BlockSize int64
	Version   Version
	// Spooled is where the bytes are, if Path is a stream.
	Spooled Path
	// Folders has the names of the folders called column=value that lead from a table to the file, with slashes between.
	Folders string
}

func (f File) stored() Path {
	if f.Spooled != (Path{}) {
		return f.Spooled
	}
	return f.Path
}

// maxDepth stops a walk through links that lead in a circle.
const maxDepth = 32

// maxListings is how often files are listed if they keep changing their names meanwhile.
const maxListings = 5

// List returns the files that paths names: a file, a folder, a glob, or several of them with commas between.
// They come in the order given, and within a folder or glob by name. A name that exists is never taken as a pattern.
// "-" is standard input. A stream is read to its end and kept in a scratch file, because tasks may run more than once.
func (s *Stores) List(ctx context.Context, paths string, recursive bool) ([]File, error) {
	return s.ListWith(ctx, paths, Listing{Recursive: recursive})
}

// Listing says which folders are listed.
type Listing struct {
	// Recursive reads all subfolders.
	Recursive bool
	// Partitioned reads the subfolders called column=value, and sets [File.Folders].
	Partitioned bool
	// Enter, if set, is asked before such a folder is listed or a file in it is taken. It gets what would be the
	// [File.Folders] of a file there, and may be asked more than once.
	Enter func(folders string) bool
	// Exclude is a folder that is left out, unless it is named itself.
	Exclude Path
	// Quiet leaves out the warnings, for a listing that repeats another.
	Quiet bool
}

// ListWith is like List, with more choices.
func (s *Stores) ListWith(ctx context.Context, paths string, how Listing) ([]File, error) {
	for attempt := 1; ; attempt++ {
		files, err := s.listOnce(ctx, paths, how)
		if err == nil {
			err = s.takeSamples(ctx, files)
		}
		usedStream := slices.ContainsFunc(files, func(f File) bool { return f.Spooled != Path{} })
		if !isChange(err) || usedStream || attempt == maxListings {
			return files, err
		}
	}
}

func (s *Stores) listOnce(ctx context.Context, paths string, how Listing) ([]File, error) {
	l := lister{Listing: how, stores: s, commits: s.newCommitWatch()}
	parts := splitCommas(paths)
	if len(parts) > 1 {
		if whole, err := l.stat(ctx, paths); err == nil {
			l.tableDepth = len(elementsOf(whole.path))
			if err := l.add(ctx, whole); err != nil {
				return l.files, err
			}
			return l.files, l.commits.confirm(ctx)
		}
	}
	for i, part := range parts {
		if part == "" && len(parts) > 1 {
			return nil, fmt.Errorf("path %d of the list %q is empty", i+1, paths)
		}
		found, err := l.find(ctx, part)
		if err != nil {
			return nil, err
		}
		for _, e := range found {
			if err := l.add(ctx, e); err != nil {
				return nil, err
			}
		}
	}
	return l.files, l.commits.confirm(ctx)
}

type lister struct {
	Listing
	stores  *Stores
	commits *commitWatch
	files   []File

	// These are about the part of the list whose turn it is.
	tableDepth int  // how many elements of a path come before those that may be partitions' folders
	leftOut    bool // something that might have matched was left out
}

// elementsOf returns the names that make up a path.
func elementsOf(p Path) []string {
	return strings.FieldsFunc(p.Name, func(r rune) bool { return r == '/' })
}

func isPartition(folder string) bool { return strings.Index(folder, "=") > 0 }

// folders returns the [File.Folders] of a file, or of the files in a folder.
func (l *lister) folders(e entry) string {
	if !l.Partitioned || !strings.Contains(e.path.Name, "=") {
		return ""
	}
	names := elementsOf(e.path)
	if e.Kind != Folder {
		names = names[:len(names)-1]
	}
	names = names[min(l.tableDepth, len(names)):]
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !isPartition(name) }), "/")
}

// wants reports whether an entry below the path that was given may hold input.
func (l *lister) wants(e entry) bool {
	if e.path == l.Exclude {
		return false
	}
	if l.Enter == nil {
		return true
	}
	folders := l.folders(e)
	return folders == "" || l.Enter(folders)
}

// holdsExcluded reports whether a folder is above the one that is left out, and so may exist only for its sake.
func (l *lister) holdsExcluded(folder Path) bool {
	return folder.Scheme == l.Exclude.Scheme && folder.Authority == l.Exclude.Authority && strings.HasPrefix(l.Exclude.Name, folder.Name+"/")
}

type entry struct {
	Info
	path Path
	fsys FS
}

func (l *lister) find(ctx context.Context, name string) ([]entry, error) {
	if name == "-" || name == "/dev/stdin" {
		return []entry{{Info{Kind: Stream}, Path{Scheme: localScheme, Name: name}, standardInput{}}}, nil
	}
	e, err := l.stat(ctx, name)
	switch {
	case err == nil:
		l.tableDepth = len(elementsOf(e.path))
		return []entry{e}, nil
	case e.fsys == nil:
		return nil, err
	case isPattern(name):
		return l.glob(ctx, name)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", e.path, fs.ErrNotExist)
	}
	return nil, err
}

// stat returns the path and the file system even if the name is missing.
func (l *lister) stat(ctx context.Context, name string) (e entry, err error) {
	if e.path, err = l.stores.Resolve(name); err != nil {
		return entry{}, err
	}
	if e.fsys, err = l.stores.FS(ctx, e.path); err != nil {
		return entry{}, err
	}
	e.fsys = l.commits.view(e.fsys, e.path)
	e.Info, err = e.fsys.Stat(ctx, e.path.Name)
	return e, err
}

func (l *lister) add(ctx context.Context, e entry) error {
	if e.Kind == Regular && isOwnDescriptor(e.path) {
		e.Kind = Stream
	}
	switch e.Kind {
	case Folder:
		return l.addFolder(ctx, e, 0)
	case Stream:
		f, err := l.stores.spool(ctx, e.fsys, e.path)
		l.files = append(l.files, f)
		return err
	default:
		version := Version{Identity: e.Identity, Modified: e.Modified.UnixNano()}
		l.files = append(l.files, File{Path: e.path, Size: e.Size, BlockSize: e.BlockSize, Version: version, Folders: l.folders(e)})
		return nil
	}
}

func (l *lister) addFolder(ctx context.Context, folder entry, depth int) error {
	children, err := folder.children(ctx, depth, "")
	if err != nil {
		return err
	}
	l.files = slices.Grow(l.files, len(children))
	for _, child := range children {
		switch {
		case isHidden(child.Name):
		case child.Kind == Regular:
			err = l.add(ctx, child)
		case child.Kind == Stream: // a pipe that nobody writes to would hang the job
			err = fmt.Errorf("%s is a pipe, a device or a broken link; name it to read it, or use a glob that leaves it out", child.path)
		case !l.wants(child):
		case l.Recursive || l.Partitioned && isPartition(child.Name):
			err = l.addFolder(ctx, child, depth+1)
		case l.holdsExcluded(child.path):
		default:
			err = fmt.Errorf("%s has the subfolder %s; read subfolders with the Recursive option, or choose files with a glob", folder.path, child.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// children returns a folder's entries by name. It may leave out those that do not start with prefix.
func (e entry) children(ctx context.Context, depth int, prefix string) ([]entry, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%s is over %d folders deep; does a link lead in a circle?", e.path, maxDepth)
	}
	infos, err := e.fsys.(watchedFS).listPrefix(ctx, e.path.Name, prefix) // only a stream has another kind
	if err != nil {
		return nil, err
	}
	slices.SortFunc(infos, func(a, b Info) int { return compareNames(a.Name, b.Name) })
	children := make([]entry, len(infos))
	for i, info := range infos {
		children[i] = entry{info, e.path.Join(info.Name), e.fsys}
	}
	return children, nil
}

// compareNames is bytewise, but keeps part-100000 after part-99999, so that sorted output reads back sorted.
func compareNames(a, b string) int {
	if strings.HasPrefix(a, partPrefix) && strings.HasPrefix(b, partPrefix) {
		width := func(s string) int { return len(s) - len(strings.TrimLeft(s[len(partPrefix):], "0123456789")) }
		if d := width(a) - width(b); d != 0 {
			return d
		}
	}
	return strings.Compare(a, b)
}
