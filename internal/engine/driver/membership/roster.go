// Package membership keeps track of which executors an application has. It joins what the cluster manager says of
// their processes with what their connections show, and gives up on those that never arrive or fall silent.
package membership

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/engine/executor/control"
	"github.com/hibana-go/hibana/internal/sys/mailbox"
	"github.com/hibana-go/hibana/internal/task"
)

// Config is what a roster is made from.
type Config struct {
	Manager  cluster.Manager
	Settings conf.Values
	Log      *slog.Logger
	// ExitGrace is how long the manager has to say why an executor's connection broke, and whose fault it was.
	ExitGrace time.Duration
	// Fail is called when the application cannot get executors.
	Fail func(error)
	// Leaving is called when the manager gives notice that it will take an executor away.
	Leaving func(task.ExecutorID)
}

// Roster is the executors of one application. It is safe for concurrent use.
type Roster struct {
	cfg Config
	// ctx ends at Stop, which waits for background.
	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex
	members  map[task.ExecutorID]*Member
	starting map[task.ExecutorID]*time.Timer // until they join
	// failedStarts counts the executors in a row that never joined, and failure is set once there is no hope of more.
	failedStarts int
	failure      error
	// served counts the members whose Serve has begun, and so whom the driver knows.
	served  int
	changed mailbox.Signal
}

// Member is an executor that has joined.
type Member struct {
	control.Member
	Link *control.DriverLink

	// loss is set when the member leaves the roster, and gone is closed then.
	loss Loss
	gone chan struct{}
}

// Loss says why a member left.
type Loss struct {
	Reason string
	// Blameless is set when the application did not cause it.
	Blameless bool
}

// New returns an empty roster that follows the manager's events. The caller stops it.
func New(cfg Config) *Roster {
	r := &Roster{cfg: cfg, members: map[task.ExecutorID]*Member{}, starting: map[task.ExecutorID]*time.Timer{}, changed: mailbox.NewSignal()}
	r.ctx, r.stop = context.WithCancel(context.Background())
	go r.followManager()
	return r
}

// Join adds an executor that has connected. It returns nil if the id is taken or the roster has stopped.
// Otherwise the caller goes on to [Roster.Serve].
func (r *Roster) Join(described control.Member, link *control.DriverLink) *Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[described.ID] != nil || r.ctx.Err() != nil {
		return nil
	}
	m := &Member{Member: described, Link: link, gone: make(chan struct{})}
	r.stopWaitingFor(m.ID)
	r.members[m.ID], r.failedStarts = m, 0
	return m
}

// Serve passes on a member's reports until it leaves the roster, and returns why it did. ok is false if the roster has stopped.
func (r *Roster) Serve(m *Member, handle func([]control.Report)) (_ Loss, ok bool) {
	r.mu.Lock()
	r.served++
	r.mu.Unlock()
	r.changed.Notify()

	err := m.Link.Receive(handle)
	if !errors.Is(err, control.ErrSilent) {
		select {
		case <-m.gone:
		case <-time.After(r.cfg.ExitGrace):
		case <-r.ctx.Done():
		}
		err = fmt.Errorf("its connection broke: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.served--
	if r.members[m.ID] == m {
		r.remove(m.ID, Loss{Reason: err.Error()})
		r.giveUp(m.ID)
	}
	return m.loss, r.ctx.Err() == nil
}

// remove takes an executor off the roster and ends its Serve. It reports whether the executor was a member.
func (r *Roster) remove(id task.ExecutorID, loss Loss) bool {
	m := r.members[id]
	if m == nil {
		return false
	}
	delete(r.members, id)
	m.loss = loss
	close(m.gone)
	m.Link.Close()
	return true
}

// Member returns an executor, or nil if it is not on the roster.
func (r *Roster) Member(id task.ExecutorID) *Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members[id]
}

// Members returns the executors, in no order.
func (r *Roster) Members() []*Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.members))
}

// Stop admits no more executors, and returns once the roster has no request to the manager under way.
// The executors keep their links, so that they end when the manager tells them to.
func (r *Roster) Stop() {
	r.mu.Lock()
	r.stop()
	for id := range r.starting {
		r.stopWaitingFor(id)
	}
	r.mu.Unlock()
	r.background.Wait()
}
