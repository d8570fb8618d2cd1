package memory

import "testing"

func TestBrakeHoldsTheHeapToTheLimitWithoutCollectingInVain(t *testing.T) {
	const limit, step, total = 64 << 20, 64 << 10, 1 << 30
	for _, c := range []struct{ live, wantPeak, wantCycles int64 }{
		{live: limit / 2, wantPeak: limit + limit/32, wantCycles: total / (limit / 2)},
		{live: 4 * limit, wantPeak: 5*limit + limit/32, wantCycles: total/limit + 1},
	} {
		objects, peak, cycles := c.live, c.live, int64(0)
		b := brake{
			heap:    func() (int64, int64) { return objects, c.live },
			collect: func() { objects, cycles = c.live, cycles+1 },
		}
		b.limit.Store(limit)
		for range total / step {
			objects += step
			peak = max(peak, objects)
			b.allocated(step)
		}
		if peak > c.wantPeak || cycles > c.wantCycles {
			t.Errorf("with %d bytes live, the heap reached %d in %d cycles; want at most %d in %d", c.live, peak, cycles, c.wantPeak, c.wantCycles)
		}
	}
}
