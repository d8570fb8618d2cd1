package task

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestThrottleCountsWhatItDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var passed, dropped int
		throttle := NewThrottle(func(n Notice) {
			mu.Lock()
			defer mu.Unlock()
			if dropped += n.Dropped; n.Dropped == 0 {
				passed++
			}
		})
		want := func(wantPassed, wantDropped int) {
			t.Helper()
			synctest.Wait()
			mu.Lock()
			defer mu.Unlock()
			if passed != wantPassed || dropped != wantDropped {
				t.Fatalf("%d passed and %d were counted, want %d and %d", passed, dropped, wantPassed, wantDropped)
			}
		}
		for range 100 {
			throttle.Add(Notice{Message: "the same"})
		}
		want(5, 0)
		for i := range 100 {
			throttle.Add(Notice{Message: fmt.Sprint(i)})
		}
		throttle.Add(Notice{Dropped: 1000})
		want(20, 0)
		time.Sleep(noticeWindow)
		want(20, 1180)
		throttle.Add(Notice{Message: "the same"})
		throttle.Flush()
		want(21, 1180)
	})
}
