package exchange

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/data/memory"
	"github.com/hibana-go/hibana/internal/data/shuffle"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

const testShuffle task.ShuffleID = 1

// holder is an executor's stores, behind a server that counts what it sends.
type holder struct {
	dir      string
	shuffles *shuffle.Store
	blocks   *block.Store
	// intercept may answer a request in the holder's place, and reports whether it did.
	intercept      func(request int64, w http.ResponseWriter, r *http.Request) bool
	requests, sent atomic.Int64
}

type cluster struct {
	Peers
	budget  *memory.Budget
	holders map[task.ExecutorID]*holder
	outputs []task.MapOutput
}

// newCluster returns the peers of the first holder.
func newCluster(t testing.TB, ids ...task.ExecutorID) *cluster {
	key := rpc.NewKey()
	c := &cluster{budget: memory.NewBudget(1 << 30), holders: map[task.ExecutorID]*holder{}, Peers: Peers{
		Client: clustertest.Must(rpc.NewClient(key)), Self: ids[0], Patience: time.Minute, Retries: 2, MaxInFlight: 48 << 20,
	}}
	t.Cleanup(c.Client.Close)
	for _, id := range ids {
		h, mux := &holder{dir: t.TempDir()}, http.NewServeMux()
		h.shuffles, h.blocks = shuffle.NewStore(id, h.dir), block.NewStore(c.budget, []string{h.dir}, func(block.Status) {})
		ServeShuffles(mux, h.shuffles)
		ServeBlocks(mux, h.blocks)
		server := clustertest.Must(rpc.Listen(key, "", 0, nil))
		t.Cleanup(func() { server.Close() })
		server.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if n := h.requests.Add(1); h.intercept == nil || !h.intercept(n, w, r) {
				mux.ServeHTTP(countingWriter{w, &h.sent}, r)
			}
		}))
		c.holders[id] = h
		c.Add(id, server.Address())
	}
	c.Local = c.holders[c.Self].shuffles
	return c
}

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.sent.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// addOutput runs a map task that writes records of 100 bytes for reducer 1 of 3. One with more than 300 spills.
func (c *cluster) addOutput(on task.ExecutorID, records int) {
	h := c.holders[on]
	work := shuffle.Workspace{Attempt: task.NewAttempt(task.ID(len(c.outputs) + 1)), Budget: c.budget, Limits: memory.Limits{Buffer: 64 << 10}, Dir: h.dir}
	w := work.NewWriter(3)
	defer w.Close()
	w.Add(0, "for another reducer", nil)
	for i := range records {
		w.Add(1, fmt.Sprint(work.ID, "-", i), make([]byte, 90))
	}
	c.outputs = append(c.outputs, w.Commit(h.shuffles, testShuffle))
}

func joined(frames frame.Stream) (all []byte, _ error) {
	for f, err := range frames {
		if err != nil {
			return all, err
		}
		all = append(all, f...)
	}
	return all, nil
}

func (c *cluster) fetch(t *testing.T) ([]byte, error) {
	return joined(c.Shuffle(t.Context(), testShuffle, c.outputs, 1))
}

// mustFetch compares a fetch with what each holder's store has.
func (c *cluster) mustFetch(t *testing.T) {
	t.Helper()
	var want []byte
	for i, output := range c.outputs {
		want = append(want, clustertest.Must(joined(c.holders[output.Executor].shuffles.Frames(testShuffle, c.outputs[i:i+1], 1)))...)
	}
	if got, err := c.fetch(t); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and %v, want the %d that were written", len(got), err, len(want))
	}
}

func TestFramesArriveInMapOrderWhateverThePageSize(t *testing.T) {
	random, ids := rand.New(rand.NewPCG(1, 2)), []task.ExecutorID{"self", "a", "b"}
	c := newCluster(t, ids...)
	for range 40 {
		c.addOutput(ids[random.IntN(3)], []int{0, 1, 9, 50, 400}[random.IntN(5)])
	}
	for _, c.MaxInFlight = range []int64{1, 4100, 4104, 4132, 30_000, 1 << 30} {
		c.mustFetch(t)
	}
	if n := c.holders["self"].requests.Load(); n != 0 {
		t.Errorf("the executor asked itself %d times", n)
	}
}

func TestSmallBlocksShareARequest(t *testing.T) {
	c := newCluster(t, "self", "a")
	for range maxAttempts + 1 {
		c.addOutput("a", 1)
	}
	c.mustFetch(t)
	if n := c.holders["a"].requests.Load(); n != 2 {
		t.Errorf("%d blocks took %d requests, want 2", len(c.outputs), n)
	}
}

func TestASlowReaderHoldsTheFetchBack(t *testing.T) {
	c := newCluster(t, "self", "a", "b")
	c.addOutput("a", 10_000)
	c.addOutput("b", 10_000)
	c.MaxInFlight = 64 << 10
	var read int64
	for f, err := range c.Shuffle(t.Context(), testShuffle, c.outputs, 1) {
		if err != nil {
			t.Fatal(err)
		}
		read += int64(len(f))
		time.Sleep(time.Millisecond)
		a, b := c.holders["a"], c.holders["b"]
		sent := a.sent.Load() + b.sent.Load()
		if ahead := sent - read - pageHeaderSize*(a.requests.Load()+b.requests.Load()); ahead > c.MaxInFlight+2*wordSize {
			t.Fatalf("%d bytes are in flight, with a limit of %d", ahead, c.MaxInFlight)
		}
	}
}

func TestABrokenConnectionIsResumed(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addOutput("a", 1000)
	c.MaxInFlight = 20_000
	c.holders["a"].intercept = func(n int64, w http.ResponseWriter, _ *http.Request) bool {
		if n%3 != 0 {
			w.Header().Set("Content-Length", "1000")
			_, _ = w.Write([]byte("short"))
		}
		return n%3 != 0
	}
	c.mustFetch(t)
}

func TestAFailedFetchNamesTheOutput(t *testing.T) {
	hang := func(c *cluster, then func()) {
		c.holders["b"].intercept = func(_ int64, _ http.ResponseWriter, _ *http.Request) bool {
			then()
			<-t.Context().Done()
			return true
		}
	}
	for want, sabotage := range map[string]func(*cluster){
		"no longer has it": func(c *cluster) { c.holders["b"].shuffles.Remove(testShuffle) },
		"checksum": func(c *cluster) {
			path := clustertest.Must(filepath.Glob(c.holders["b"].dir + "/*.data"))[0]
			content := clustertest.Must(os.ReadFile(path))
			content[len(content)-1] ^= 1
			clustertest.Must(0, os.WriteFile(path, content, 0o600))
		},
		"was lost":     func(c *cluster) { hang(c, func() { c.Remove("b") }) },
		"sent nothing": func(c *cluster) { c.Patience = 50 * time.Millisecond; hang(c, func() {}) },
		"EOF": func(c *cluster) {
			c.holders["b"].intercept = func(int64, http.ResponseWriter, *http.Request) bool { return true }
		},
	} {
		c := newCluster(t, "self", "b")
		c.addOutput("self", 10)
		c.addOutput("b", 1000)
		sabotage(c)
		_, err := c.fetch(t)
		if failure, ok := errors.AsType[*task.FetchError](err); !ok || failure.Map != 1 || failure.Output != c.outputs[1] || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q of the second output", err, want)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	c := newCluster(t, "self")
	for _, body := range [][]byte{nil, []byte("junk"), make([]byte, maxRequest+1)} {
		_, err := c.Client.Stream(t.Context(), time.Minute, http.MethodPost, c.peers["self"].address, shufflePath, bytes.NewReader(body))
		if refusal, ok := errors.AsType[*rpc.StatusError](err); !ok || refusal.Code != http.StatusBadRequest {
			t.Errorf("%d bytes: got %v", len(body), err)
		}
	}
}

func TestABlockComesFromTheFirstHolderThatHasIt(t *testing.T) {
	c, id := newCluster(t, "self", "evicted", "holder"), task.BlockID{RDD: 3, Partition: 4}
	f := frame.Seal(append(frame.Begin(nil), "records"...), 1)
	w := c.holders["holder"].blocks.NewWriter(id, block.DiskOnly)
	clustertest.Must(0, errors.Join(w.Add(f), w.Add(f), w.Finish()))
	w.Publish()
	holders := []task.ExecutorID{"lost", "evicted", "holder"}
	if got, err := joined(c.Block(t.Context(), id, holders)); err != nil || !bytes.Equal(got, slices.Concat(f, f)) {
		t.Errorf("got %q, %v", got, err)
	}

	clustertest.Must(0, os.Truncate(clustertest.Must(filepath.Glob(c.holders["holder"].dir + "/*"))[0], 30))
	if _, err := joined(c.Block(t.Context(), id, holders)); err == nil {
		t.Error("a damaged block arrived")
	}
	if _, _, held := c.holders["holder"].blocks.Open(id); held {
		t.Error("the holder kept a damaged block")
	}
}

func BenchmarkShuffle(b *testing.B) {
	c := newCluster(b, "self", "a")
	for range 8 {
		c.addOutput("a", 80_000)
	}
	b.SetBytes(8 * c.outputs[0].Bytes)
	for b.Loop() {
		for _, err := range c.Shuffle(b.Context(), testShuffle, c.outputs, 1) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
