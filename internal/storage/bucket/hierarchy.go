package bucket

import "context"

// Hierarchy is an [FS] whose store may keep a folder after its last object is deleted, as Azure's hierarchical namespace does.
type Hierarchy struct{ *FS }

// Prune implements [storage.Pruner]. The store itself refuses to delete a folder that has entries.
func (h Hierarchy) Prune(ctx context.Context, dir string) error {
	return h.explain("remove", dir, h.Bucket.Delete(ctx, keyOf(dir)))
}
