package memory

import (
	"testing"

	"github.com/docker/go-units"
)

func TestTheHeapGrowsByWhatIsScanned(t *testing.T) {
	for _, c := range []struct {
		live, scanned uint64
		want          int
	}{
		{0, 0, 200},
		{16*units.MiB - 1, units.MiB, 200},
		{40 * units.MiB, units.MiB, 100},
		{120 * units.MiB, units.MiB, 50},
		{8 * units.GiB, units.MiB, 20},
		{units.GiB, 100 * units.MiB, 70},
		{units.GiB, units.GiB, 100},
	} {
		if got := gcPercent(c.live, c.scanned); got != c.want {
			t.Errorf("%d live and %d scanned: %d%%, want %d%%", c.live, c.scanned, got, c.want)
		}
	}
}

func TestASmallLimitLeavesRoomOutsideTheHeap(t *testing.T) {
	for limit, want := range map[int64]int64{16: 10, 32: 21, 40: 33, 54: 54, 1024: 1024} {
		if got := heapLimit(limit*units.MiB) / units.MiB; got != want {
			t.Errorf("a limit of %d MiB gives the heap %d, want %d", limit, got, want)
		}
	}
}
