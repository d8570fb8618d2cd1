package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// CommitOutput publishes parts, then _SUCCESS, and removes the staging folder. If it fails, it aborts the save.
// Once it has begun to change the output folder, it goes on even if ctx is cancelled.
func (s *Stores) CommitOutput(ctx context.Context, o Output, parts []Part) error {
	fsys, err := s.FS(ctx, o.Dir)
	if err != nil {
		return err
	}
	c := commit{o, fsys, parts}
	if store, flat := fsys.(ObjectStore); flat {
		err = c.byCopy(ctx, store)
	} else {
		err = c.byRename(ctx)
	}
	if _, keep := errors.AsType[halfDoneError](err); keep {
		return err
	}
	cleanupErr := s.AbortOutput(ctx, o)
	if err != nil {
		return errors.Join(fmt.Errorf("committing %s: %w", o.Dir, err), cleanupErr)
	}
	// The save has succeeded. A hidden folder that is left over goes with the next Overwrite.
	return nil
}

// halfDoneError reports a commit that could be neither finished nor undone. Its staging folder holds data.
type halfDoneError struct {
	error
}

func (e halfDoneError) Unwrap() error { return e.error }

type commit struct {
	Output
	fsys  FS
	parts []Part
}

// subfolders returns the distinct subfolders of the parts, sorted.
func (c commit) subfolders() []string {
	var names []string
	for _, part := range c.parts {
		if dir := path.Dir(part.Final); dir != "." {
			names = append(names, dir)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// obsolete returns the entries of the output folder that this save replaces, _SUCCESS first.
func (c commit) obsolete(ctx context.Context) ([]Info, error) {
	entries, err := c.fsys.List(ctx, c.Dir.Name)
	written := c.subfolders()
	entries = slices.DeleteFunc(entries, func(e Info) bool {
		_, isWritten := slices.BinarySearch(written, e.Name)
		return e.Name == c.Staging.Base() || c.Mode == ReplaceSubfolders && !isWritten && e.Name != successName
	})
	if i := slices.IndexFunc(entries, func(e Info) bool { return e.Name == successName }); i > 0 {
		entries[0], entries[i] = entries[i], entries[0]
	}
	return entries, err
}

// byRename builds the whole new folder in staging, then moves it into place in as few steps as it can.
func (c commit) byRename(ctx context.Context) error {
	fresh := c.Staging.Join("new")
	exists, err := c.checkDir(ctx, c.fsys) // another save may have finished meanwhile
	if err != nil {
		return err
	}
	if err := cmp.Or(c.assemble(ctx, fresh), context.Cause(ctx)); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	switch {
	case !exists:
		err = c.fsys.Rename(ctx, fresh.Name, c.Dir.Name)
	case c.Mode == ReplaceAll:
		var exchanged bool
		if fresh, exchanged = c.exchange(ctx, fresh); exchanged {
			break
		}
		fallthrough
	default:
		err = c.replaceEntries(ctx, fresh)
	}
	if err == nil && c.Mode != ReplaceSubfolders {
		c.sweep(ctx, c.Dir.Join(".."))
	}
	return err
}

func (c commit) assemble(ctx context.Context, fresh Path) error {
	if err := touch(ctx, c.fsys, fresh.Join(successName)); err != nil {
		return err
	}
	if subfolders := c.subfolders(); len(subfolders) > 0 {
		err := inParallel(ctx, subfolders, func(ctx context.Context, name string) error { return c.fsys.Mkdir(ctx, fresh.Join(name).Name) })
		if err != nil {
			return err
		}
		if made, err := c.fsys.List(ctx, fresh.Name); err != nil {
			return err
		} else if len(made) != len(subfolders)+1 {
			return errors.New("two subfolders have names that this file system takes for the same, such as a and A")
		}
	}
	return inParallel(ctx, c.parts, func(ctx context.Context, p Part) error {
		return c.fsys.Rename(ctx, c.Staging.Join(p.Staged).Name, fresh.Join(p.Final).Name)
	})
}

// exchange swaps the old folder for the new in one step. It cannot if the old one is a mount point, say,
// and then returns where the new one is now.
func (c commit) exchange(ctx context.Context, fresh Path) (Path, bool) {
	exchanger, ok := c.fsys.(Exchanger)
	beside := c.Dir.Join("..", c.Staging.Base()+"-new")
	if !ok || c.fsys.Rename(ctx, fresh.Name, beside.Name) != nil {
		return fresh, false
	}
	if exchanger.Exchange(ctx, c.Dir.Name, beside.Name) == nil {
		return beside, true // the sweep removes the old data
	}
	if c.fsys.Rename(ctx, beside.Name, fresh.Name) != nil {
		return beside, false
	}
	return fresh, false
}

// replaceEntries moves the old entries out and the new ones in, and undoes that if a step fails.
// _SUCCESS is missing for as long as the folder is a mixture.
func (c commit) replaceEntries(ctx context.Context, fresh Path) error {
	old := c.Staging.Join("old")
	leaving, err := c.obsolete(ctx)
	if err != nil {
		return err
	}
	arriving, err := c.fsys.List(ctx, fresh.Name)
	if err = errors.Join(err, c.fsys.Mkdir(ctx, old.Name)); err != nil {
		return err
	}
	type move struct{ from, to Path }
	var moves []move
	for _, e := range leaving {
		moves = append(moves, move{c.Dir.Join(e.Name), old.Join(e.Name)})
	}
	for _, e := range arriving {
		if e.Name != successName {
			moves = append(moves, move{fresh.Join(e.Name), c.Dir.Join(e.Name)})
		}
	}
	moves = append(moves, move{fresh.Join(successName), c.Dir.Join(successName)})
	for i, m := range moves {
		err := c.fsys.Rename(ctx, m.from.Name, m.to.Name)
		if err == nil {
			continue
		}
		for _, m := range slices.Backward(moves[:i]) {
			if undoErr := c.fsys.Rename(ctx, m.to.Name, m.from.Name); undoErr != nil {
				return halfDoneError{fmt.Errorf("%s is half replaced; the rest of the old data is in %s, and of the new in %s: %w",
					c.Dir, old, fresh, errors.Join(err, undoErr))}
			}
		}
		return err
	}
	return nil
}

// byCopy copies the new files in before it removes any old one. _SUCCESS is missing for as long as the folder is a mixture.
func (c commit) byCopy(ctx context.Context, store ObjectStore) error {
	exists, err := c.checkDir(ctx, c.fsys)
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	stale, err := c.staleFiles(ctx)
	if err != nil {
		return err
	}
	remove := func(ctx context.Context, name string) error { return c.fsys.Remove(ctx, c.Dir.Join(name).Name) }
	if err := remove(ctx, successName); err != nil {
		return err
	}
	err = inParallel(ctx, c.parts, func(ctx context.Context, p Part) error {
		return store.Copy(ctx, c.Staging.Join(p.Staged).Name, c.Dir.Join(p.Final).Name)
	})
	if err == nil {
		err = inParallel(ctx, stale, remove)
	}
	if err == nil {
		err = touch(ctx, c.fsys, c.Dir.Join(successName))
	}
	switch {
	case err == nil:
		return nil
	case exists:
		return halfDoneError{fmt.Errorf("%s is half replaced; all the new data is in %s: %w", c.Dir, c.Staging, err)}
	}
	return errors.Join(err, remove(ctx, successName), inParallel(ctx, c.parts, func(ctx context.Context, p Part) error { return remove(ctx, p.Final) }))
}

// staleFiles returns the obsolete names below the output folder that no new file overwrites.
func (c commit) staleFiles(ctx context.Context) ([]string, error) {
	obsolete, err := c.obsolete(ctx)
	if err != nil {
		return nil, err
	}
	written := c.subfolders()
	var names []string
	for _, e := range obsolete {
		if _, isWritten := slices.BinarySearch(written, e.Name); !isWritten {
			names = append(names, e.Name)
			continue
		}
		children, err := c.fsys.List(ctx, c.Dir.Join(e.Name).Name)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			names = append(names, path.Join(e.Name, child.Name))
		}
	}
	fresh := map[string]bool{successName: true}
	for _, p := range c.parts {
		fresh[p.Final] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return fresh[name] }), nil
}

// sweep removes this output's staging folders from parent, among them those that crashed runs left.
func (c commit) sweep(ctx context.Context, parent Path) {
	entries, _ := c.fsys.List(ctx, parent.Name)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name, c.stagingFamily()) {
			continue
		}
		// Renamed first, so that a rival save fails rather than publish a folder that is being emptied.
		doomed := parent.Join(c.stagingFamily() + rand.Text()[:16])
		if c.fsys.Rename(ctx, parent.Join(e.Name).Name, doomed.Name) == nil {
			_ = c.fsys.Remove(ctx, doomed.Name)
		}
	}
}

// inParallel calls f for items until one call fails, and waits for the calls under way.
func inParallel[T any](ctx context.Context, items []T, f func(context.Context, T) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(ioParallelism)
	for _, item := range items {
		group.Go(func() error {
			if err := context.Cause(stopped); err != nil {
				return err
			}
			return f(ctx, item)
		})
	}
	return group.Wait()
}
