//go:build simulation

package simulation

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/exchange"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
)

// network is an [exchange.Client] that hands every request to one holder, and opens no socket.
type network struct {
	routes *http.ServeMux
	// delay says how long a response of some bytes takes.
	delay func(address string, bytes int) time.Duration

	mu              sync.Mutex
	requests, bytes int64
	open, mostOpen  int
}

func (n *network) Stream(ctx context.Context, _ time.Duration, method, address, path string, body io.Reader) (io.ReadCloser, error) {
	response := httptest.NewRecorder()
	n.routes.ServeHTTP(response, httptest.NewRequestWithContext(ctx, method, path, body))
	n.count(1, response.Body.Len())
	defer n.count(-1, 0)
	select {
	case <-time.After(n.delay(address, response.Body.Len())):
		return io.NopCloser(response.Body), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (n *network) count(opened, bytes int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.requests, n.bytes, n.open = n.requests+int64(max(opened, 0)), n.bytes+int64(bytes), n.open+opened
	n.mostOpen = max(n.mostOpen, n.open)
}

// A reader is one core of an executor that fetches from some holders.
type reader struct {
	*exchange.Peers
	network   *network
	directory *shuffle.Directory
}

// newReader gives the reader as much memory for each holder as the default leaves for each of all the executors.
func newReader(t *testing.T, h *holder, holders int, delay func(address string, bytes int) time.Duration) reader {
	r := reader{network: &network{routes: http.NewServeMux(), delay: delay}, directory: h.directory(holders)}
	exchange.ServeShuffles(r.network.routes, h.store)
	// A holder asks for its list of attempts once in a shuffle, which is too seldom to count.
	first := r.directory.Holders(shuffle.InputOf(0))[0]
	if _, err := h.store.Select(shuffleID, first.Fingerprint, first.Attempts); err != nil {
		t.Fatal(err)
	}
	r.Peers = &exchange.Peers{
		Client: r.network, Self: "reader", Local: shuffle.NewStore("reader", t.TempDir()), Patience: conf.NetworkTimeout.Get(defaults),
		MaxInFlight: conf.MaxSizeInFlight.Get(defaults) * int64(holders) / executors, Codec: shuffle.CompressionOf(defaults).Output,
	}
	for i := range holders {
		r.Add(executorID(i), "host"+string(executorID(i)))
	}
	return r
}

// read does the tasks of a run, as if it began at reducer 0, and returns the bytes that they got.
func (r reader) read(t *testing.T, tasks run, work func(bytes int)) (total int64) {
	defer r.Forget(shuffleID)
	for reducer, ahead := range tasks {
		for f, err := range r.Shuffle(t.Context(), r.directory, shuffle.InputOf(reducer), shuffle.StartOf(reducer+1+ahead, 0)) {
			if err != nil {
				t.Fatal(err)
			}
			total += int64(len(f))
			work(len(f))
		}
		time.Sleep(time.Millisecond) // the fetch goes on between tasks
	}
	return total
}

// replay fetches the sampled runs from one holder at full size, and reports the requests of all executors to all holders.
func replay(t *testing.T, sample []*run) {
	longest, tasks := 0, 0
	for _, r := range sample {
		longest, tasks = max(longest, 1+(*r)[0]), tasks+len(*r)
	}
	h := newHolder(t, memory.BudgetFor(executorMemory))
	for range *partitions / executors {
		h.addOutput(longest, partitionBytes()*int64(longest)/int64(*partitions))
	}
	synctest.Test(t, func(t *testing.T) {
		r := newReader(t, h, 1, func(string, int) time.Duration { return 0 })
		var read int64
		for _, tasks := range sample {
			read += r.read(t, *tasks, func(int) {})
		}
		synctest.Wait()
		if want := int64(tasks) * partitionBytes() / executors; read < want*9/10 {
			t.Fatalf("the tasks read %d bytes, want about %d", read, want)
		}
		whole := float64(executors) * float64(*partitions) / float64(tasks)
		report("requests", float64(r.network.requests)*whole)
		report("network bytes", float64(r.network.bytes)*whole)
	})
}

// TestSlowPeer times one core's share of the shuffle, fetched from all the executors at once.
// Sizes and speeds are divided by the same number, which leaves the times and the number of requests as they are.
func TestSlowPeer(t *testing.T) {
	const (
		shrink    = 32
		reducers  = 12
		pageSize  = 2 * units.MiB // what a fetch chooses for so many holders
		roundTrip = time.Millisecond
		// Ten gigabits a second are shared by the 16 requests of each core.
		requestSpeed = 1250 * units.MB / coresEach / 16
	)
	h := newHolder(t, memory.BudgetFor(executorMemory))
	const outputs = 4
	for range outputs {
		h.addOutput(reducers, shuffleBytes/executors/coresEach/executors/outputs/shrink)
	}
	tasks := make(run, reducers)
	for i := range tasks {
		tasks[i] = reducers - 1 - i
	}
	for name, lag := range map[string]time.Duration{"even seconds": 0, "slow seconds": 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := newReader(t, h, executors, func(address string, bytes int) time.Duration {
				delay := roundTrip + time.Duration(bytes)*shrink*time.Second/requestSpeed
				if address == "host500" {
					delay += lag
				}
				return delay
			})
			r.PageSize, r.MaxInFlight = pageSize/shrink, r.MaxInFlight/shrink
			started, owed := time.Now(), time.Duration(0)
			r.read(t, tasks, func(bytes int) {
				if owed += time.Duration(bytes) * shrink * time.Second / taskSpeed; owed > 10*time.Millisecond {
					time.Sleep(owed)
					owed = 0
				}
			})
			report(name, time.Since(started).Seconds())
			synctest.Wait()
			report("connections", r.network.mostOpen*coresEach)
		})
	}
}
