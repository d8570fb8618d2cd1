package storage

// A reader notices files that were replaced after it listed them, by their identities. It would not notice that it had
// listed one subfolder before a save added its files, and another afterwards. So a listing that meets added files
// looks at the top of each table again when it ends.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const errFilesAdded changeError = "saves keep adding files while it is being listed"

// tableState is what every commit changes at the top of a folder.
type tableState struct {
	fsys    FS
	success Version
	claimed bool
	// narrowed says that only a part of the folder was listed.
	narrowed bool
}

func stateOf(fsys FS, entries []Info) tableState {
	state := tableState{fsys: fsys, claimed: hasEntry(entries, claimsName)}
	if i := slices.IndexFunc(entries, func(e Info) bool { return e.Name == successName }); i >= 0 {
		state.success = Version{Identity: entries[i].Identity, Modified: entries[i].Modified.UnixNano()}
	}
	return state
}

func (w *commitWatch) noteListing(f outputFolder, entries []Info) {
	hasAdded := slices.ContainsFunc(entries, func(e Info) bool { return addedPrefix.MatchString(e.Name) })
	hasSubfolders := slices.ContainsFunc(entries, func(e Info) bool { return e.Kind == Folder && !isHidden(e.Name) })
	isTop := hasEntry(entries, successName) || !strings.Contains(f.dir.Base(), "=")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sawAdded = w.sawAdded || hasAdded
	if _, seen := w.tables[f.dir]; hasSubfolders && isTop && !seen {
		w.tables[f.dir] = stateOf(f.fsys, entries)
	}
}

func (w *commitWatch) noteNarrowed(f outputFolder, marks []Info) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state, seen := w.tables[f.dir]
	if !seen {
		state = stateOf(f.fsys, marks)
	}
	state.narrowed = true
	w.tables[f.dir] = state
}

// confirmTables fails if a commit has begun in a table since its top was listed.
func (w *commitWatch) confirmTables(ctx context.Context) error {
	return inParallel(ctx, slices.Collect(maps.Keys(w.tables)), func(ctx context.Context, p Path) error {
		before := w.tables[p]
		var entries []Info
		var err error
		if before.narrowed {
			entries, err = listMarks(ctx, before.fsys.(PrefixLister), p.Name)
		} else if w.sawAdded {
			entries, err = listIfAny(ctx, before.fsys, p)
		} else {
			return nil
		}
		if now := stateOf(before.fsys, entries); err == nil && (now.success != before.success || now.claimed && !before.claimed) {
			return fmt.Errorf("%s: %w", p, errFilesAdded)
		}
		return err
	})
}
