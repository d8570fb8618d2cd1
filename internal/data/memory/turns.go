package memory

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Spilling cannot make every task fit. A large record is in memory several times over on its way through a task, and
// an executor may have more cores than its buffers were sized for. Such tasks take turns: each claims what it needs
// of a room as large as the budget, and waits while the others' claims leave too little. One task can always run.
// Waiting changes no result, so it may depend on timing.

const (
	// largeRecord is the size from which records count towards a task's claim.
	largeRecord = 64 << 10
	// notable is the size from which the brake hears of them. Ordinary frames are larger.
	notable = 8 << 10
	// recordCopies is how often a task is taken to hold a large record at once: as a frame, decoded,
	// in a table, encoded again, in a buffer and compressed.
	recordCopies = 6
	// patience is how long tasks wait while no other task moves. Then they go ahead, since user code may have
	// made the others wait for them.
	patience = 30 * time.Second
)

// turns is what the tasks of an executor share.
type turns struct {
	room     *semaphore.Weighted
	patience time.Duration
	running  atomic.Int64
	working  atomic.Int64 // the bytes in all tasks' accounts
	moves    atomic.Int64 // rises whenever a task that has a claim gets on with its work
}

// turn is the state of one task.
type turn struct {
	ctx   context.Context
	share int64 // what the task's buffers were sized for

	working       atomic.Int64
	hurries       atomic.Int32
	claimsRecords atomic.Bool

	mu sync.Mutex
	// The task needs buffers, or records and fixed together, whichever is more: they are in different halves of memory.
	buffers, records, fixed int64
	// granted is the need that the task has waited for, and held what it has of the room. They differ if it went ahead.
	granted, held int64
	// reserved is what the budget counts for the claim.
	reserved   int64
	smallBytes int64 // handled since the last large record
	ended      bool
}

// ForTask returns the view of the budget that one task uses, between calls of Begin and End.
// It stops waiting for its turn when ctx ends.
func (b *Budget) ForTask(ctx context.Context, limits Limits) *Budget {
	return &Budget{pool: b.pool, turn: turn{ctx: ctx, share: max(limits.Group, 2*limits.Buffer)}}
}

// Begin waits while other tasks are waiting for their turn, since a new one would only add to what they hold.
func (b *Budget) Begin() {
	b.turns.running.Add(1)
	for !b.turns.room.TryAcquire(0) && b.await(0) {
	}
}

// End gives up the task's claim.
func (b *Budget) End() {
	b.turns.running.Add(-1)
	b.revise(func(t *turn) { t.ended = true })
}

// Working returns the bytes in the task's accounts.
func (b *Budget) Working() int64 { return b.turn.working.Load() }

// Borrow counts in Working some bytes that the task shares with others, until it calls giveBack.
func (b *Budget) Borrow(bytes int64) (giveBack func()) {
	b.turn.working.Add(bytes)
	return func() { b.turn.working.Add(-bytes) }
}

// Hurry keeps the task from waiting for its turn until it calls done. It is for work that other tasks wait for,
// since they may hold the very claims that are in its way.
func (b *Budget) Hurry() (done func()) {
	b.turn.hurries.Add(1)
	return func() { b.turn.hurries.Add(-1) }
}

// Handle tells of a record, batch or frame of some bytes that the task has in hand. It may wait for the task's turn.
func (b *Budget) Handle(bytes int) {
	if bytes >= notable || b.turn.claimsRecords.Load() {
		b.handle(int64(bytes))
	}
}

func (b *Budget) handle(bytes int64) {
	processBrake.allocated(bytes)
	if bytes < largeRecord && !b.turn.claimsRecords.Load() {
		return
	}
	b.revise(func(t *turn) {
		switch need := recordCopies * bytes; {
		case need > t.records && bytes >= largeRecord:
			t.records, t.smallBytes = need+need/32, 0 // records of about one size then wait only once
		case need > t.records/4 && bytes >= largeRecord:
			t.smallBytes = 0
		default:
			if t.smallBytes += bytes; t.smallBytes > t.records {
				t.records = 0 // the large records are past
			}
		}
		t.claimsRecords.Store(t.records > 0)
	})
}

// Claim tells of bytes that the task will hold outside its accounts until it ends, such as a compressor's.
// A negative number gives some back.
// It may wait for the task's turn.
func (b *Budget) Claim(bytes int64) {
	b.revise(func(t *turn) { t.fixed += bytes })
}

// addWorking follows the task's accounts. If more tasks run than the budget has shares, and their
// buffers have nearly filled it, a buffer grows only once its task has a whole share.
func (b *Budget) addWorking(bytes int64) {
	if bytes > 0 {
		processBrake.allocated(bytes)
	}
	if b.turn.ctx == nil {
		return
	}
	b.turn.working.Add(bytes)
	all := b.turns.working.Add(bytes)
	if bytes > 0 && all > b.limit/4*3 && b.turns.running.Load()*b.turn.share > b.limit {
		b.revise(func(t *turn) { t.buffers = t.share })
	}
}

// revise changes what the task needs, and makes its claim match.
func (b *Budget) revise(change func(*turn)) {
	t := &b.turn
	if t.ctx == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t)
	if t.ended {
		t.buffers, t.records, t.fixed = 0, 0, 0
	}
	if t.held > 0 {
		b.turns.moves.Add(1)
	}
	outside := min(t.records+t.fixed, b.limit)
	b.claim(min(max(t.buffers, outside), b.limit))

	// A full budget and a full room would leave nothing for garbage, so the cache and map output give way by half.
	if more := outside/2 - t.reserved; more > 0 {
		b.reserve(more, 0)
	} else if more < 0 {
		b.release(-more)
	}
	t.reserved = outside / 2
}

// claim makes the task's part of the room as large as it needs, and waits for that if it must.
func (b *Budget) claim(need int64) {
	t, room := &b.turn, b.turns.room
	switch {
	case need < t.held:
		room.Release(t.held - need)
		t.held = need
	case need <= t.granted:
	case room.TryAcquire(need - t.held):
		t.held = need
	case t.hurries.Load() > 0:
		return
	default:
		room.Release(t.held) // two tasks that each kept a part could wait for each other
		t.held = 0
		if b.await(need) {
			t.held = need
		}
	}
	t.granted = need
}

// await takes some of the room, and reports whether it did. It gives up if the task is killed, or no other moves.
func (b *Budget) await(bytes int64) bool {
	for {
		moves := b.turns.moves.Load()
		ctx, cancel := context.WithTimeout(b.turn.ctx, b.turns.patience)
		err := b.turns.room.Acquire(ctx, bytes)
		cancel()
		if err == nil || b.turn.ctx.Err() != nil || b.turns.moves.Load() == moves {
			return err == nil
		}
	}
}
