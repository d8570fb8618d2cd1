package storage

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// literalPrefix returns what every name that a pattern matches starts with, or "" if listing by it would save nothing.
func literalPrefix(pattern string) string {
	prefix := pattern[:strings.IndexAny(pattern+"*", `*?[{\`)]
	// All of a save's files start with partPrefix, and all of a table's folders with their column's name.
	if prefix == partPrefix || strings.HasSuffix(prefix, "=") || strings.HasPrefix(prefix, ".") || strings.HasPrefix(prefix, "_") {
		return ""
	}
	return prefix
}

// listPrefix is like List, and may leave out the entries whose names do not start with prefix.
//
// Such a listing does not show a commit, so what commits change is listed before it, and again when the whole listing ends.
func (v watchedFS) listPrefix(ctx context.Context, dir, prefix string) ([]Info, error) {
	store, ok := v.FS.(PrefixLister)
	if !ok || prefix == "" {
		return v.List(ctx, dir)
	}
	f := outputFolder{v.FS, v.path(dir), v.watch.log}
	if dir != "/" {
		if err := v.watch.settle(ctx, v.FS, f.dir.Join("..")); err != nil {
			return nil, err
		}
	}
	marks, err := listMarks(ctx, store, dir)
	if err != nil || hasEntry(marks, claimsName) {
		return v.List(ctx, dir)
	}
	entries, err := store.ListPrefix(ctx, dir, prefix)
	if err != nil {
		return nil, err
	}
	v.watch.markSettled(f.dir)
	v.watch.noteParents(f, marks)
	v.watch.noteNarrowed(f, marks)
	v.watch.noteListing(f, entries)
	return entries, f.checkUnleased(ctx, slices.Concat(marks, entries))
}

// listMarks lists the entries of a folder by which a commit shows: claims, staging folders and _SUCCESS.
func listMarks(ctx context.Context, store PrefixLister, dir string) ([]Info, error) {
	var found [2][]Info
	group, ctx := errgroup.WithContext(ctx)
	for i, prefix := range []string{".hibana-", successName} {
		group.Go(func() (err error) {
			found[i], err = store.ListPrefix(ctx, dir, prefix)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found[:]...), err
}
