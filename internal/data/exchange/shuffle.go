package exchange

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/task"
)

// A fetch that goes on past one task's input is parked for the next task, but not for long and not beside too many others.
const (
	maxParked    = 256
	parkingLimit = 30 * time.Second
)

// Shuffle returns the frames in a range of a shuffle. The errors of a holder are those of [shuffle.Directory.Blame].
//
// The fetch goes on as far as ahead, if that is past the range, for the tasks that this executor will run next.
// So neighbouring partitions that are small share their requests.
func (p *Peers) Shuffle(ctx context.Context, d *shuffle.Directory, r shuffle.Range, ahead shuffle.Position) frame.Stream {
	if ahead.Before(r.To) {
		ahead = r.To
	}
	return func(yield func(frame.Frame, error) bool) {
		f := p.unpark(d, r)
		if f == nil {
			f = p.startFetch(d, shuffle.Range{From: r.From, To: ahead})
		}
		unwatch, complete := context.AfterFunc(ctx, func() { f.cancel(context.Cause(ctx)) }), false
		defer func() {
			if f.left.From = r.To; unwatch() && complete && r.To.Before(ahead) && r.To.Before(f.left.To) {
				p.park(f)
			} else {
				f.close()
			}
		}()
		for next, err := range shuffle.FramesOf(f.frames, r) {
			if !yield(next, err) || err != nil {
				return
			}
		}
		complete = true
	}
}

// Copy fetches some whole outputs of a shuffle into the local store: all of them, or none.
func (p *Peers) Copy(ctx context.Context, id task.ShuffleID, byMapPartition map[int]task.MapOutput) error {
	outputs := make([]task.MapOutput, 1+slices.Max(slices.Collect(maps.Keys(byMapPartition))))
	for partition, out := range byMapPartition {
		outputs[partition] = out
	}
	d := shuffle.NewDirectory(id, outputs)
	f := p.startFetch(d, shuffle.Range{To: shuffle.End})
	defer f.close()
	defer context.AfterFunc(ctx, func() { f.cancel(context.Cause(ctx)) })()
	return p.Local.Adopt(d, f.frames, p.Codec)
}

func (p *Peers) park(f *fetch) {
	p.mu.Lock()
	p.parked = append(p.parked, f)
	f.expiry = time.AfterFunc(parkingLimit, func() { p.closeParked(func(parked *fetch) bool { return parked == f }) })
	oldest, tooMany := p.parked[0], len(p.parked) > maxParked
	p.mu.Unlock()
	if tooMany {
		p.closeParked(func(parked *fetch) bool { return parked == oldest })
	}
}

// unpark returns the parked fetch that has got to the start of a range and covers it, or nil.
func (p *Peers) unpark(d *shuffle.Directory, r shuffle.Range) *fetch {
	return p.takeParked(func(f *fetch) bool { return f.directory == d && f.left.From == r.From && !f.left.To.Before(r.To) })
}

// Forget ends what was fetched ahead of a shuffle that is being removed.
func (p *Peers) Forget(id task.ShuffleID) {
	p.closeParked(func(f *fetch) bool { return f.directory.Shuffle == id })
}

func (p *Peers) closeParked(matches func(*fetch) bool) {
	for f := p.takeParked(matches); f != nil; f = p.takeParked(matches) {
		f.close()
	}
}

func (p *Peers) takeParked(matches func(*fetch) bool) *fetch {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.parked, matches)
	if i < 0 {
		return nil
	}
	f := p.parked[i]
	p.parked = slices.Delete(p.parked, i, i+1)
	f.expiry.Stop()
	return f
}
