package master

import (
	"cmp"
	"os"
	"slices"

	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
)

const (
	// retained is how many ended applications, ended submissions and lost workers are remembered, of each.
	retained = 200
	// retainedExecutors is how many ended executors are remembered for each application.
	retainedExecutors = 1000
)

// forget drops what ended longest ago. The order of arrival would not do: a long-running submission
// would vanish the moment it ended, before its submitter could learn how.
func (m *Master) forget() {
	m.workers, _ = keepLastEnded(m.workers, func(w *worker) (int64, bool) { return w.lostUnixMs, w.lost() })
	m.submissions, _ = keepLastEnded(m.submissions, func(s *submission) (int64, bool) { return s.Status.EndUnixMs, s.Status.State.Ended() })
	var forgotten []*application
	m.applications, forgotten = keepLastEnded(m.applications, func(a *application) (int64, bool) { return a.status.EndUnixMs, a.link == nil && !a.expected })
	for _, a := range forgotten {
		_ = os.Remove(m.applicationFile(a.spec.Id)) // if it stays, the next master forgets the application again
	}
}

// keepLastEnded returns the items in their order, without the ended ones beyond the last [retained] to end.
func keepLastEnded[T any](items []*T, end func(*T) (unixMs int64, ended bool)) (kept, dropped []*T) {
	type ending struct {
		item   *T
		unixMs int64
	}
	var endings []ending
	for _, item := range items {
		if unixMs, ended := end(item); ended {
			endings = append(endings, ending{item, unixMs})
		}
	}
	if len(endings) <= retained {
		return items, nil
	}
	slices.SortStableFunc(endings, func(a, b ending) int { return cmp.Compare(a.unixMs, b.unixMs) })
	for _, oldest := range endings[:len(endings)-retained] {
		items, dropped = without(items, oldest.item), append(dropped, oldest.item)
	}
	return items, dropped
}

// noteEnded adds an executor to the ended ones, and forgets the first of those if there are too many.
func (a *application) noteEnded(e *wire.Executor) {
	a.ended, a.unsaved = append(a.ended, e), true
	if len(a.ended) > retainedExecutors {
		a.status.Executors = without(a.status.Executors, a.ended[0])
		a.ended = a.ended[1:]
	}
}

func without[T any](items []*T, unwanted *T) []*T {
	return slices.DeleteFunc(items, func(item *T) bool { return item == unwanted })
}
