package shuffle

// CompareSets passes to yield the left records whose key the right side lacks, or, if common is set,
// the first left record of each key that it has.
func (w *Workspace) CompareSets(left, right Input, common bool, yield func(key string, value []byte) bool) bool {
	j := w.newJoiner()
	defer j.Close()
	if !j.Build(right) {
		j.Add(leftSide, left)
		return j.Groups(func(g *Group) bool {
			if shared := g.sorted.isAt(g.Key, rightSide); shared != common {
				return true
			}
			for g.sorted.isAt(g.Key, rightSide) {
				g.sorted.take()
			}
			for g.sorted.isAt(g.Key, leftSide) {
				if w.Check(); !yield(g.Key, g.sorted.take()) {
					return false
				}
				if common {
					break
				}
			}
			return true
		})
	}
	if common {
		j.TrackMatches()
	}
	return left(func(b *Batch) bool {
		for i, id := range j.table.find(b.Keys, false) {
			if shared := id != absent; shared != common || shared && j.matched[id] {
				continue
			}
			if common {
				j.matched[id] = true
			}
			if !yield(b.Keys[i], b.Values[i]) {
				return false
			}
		}
		return true
	})
}
