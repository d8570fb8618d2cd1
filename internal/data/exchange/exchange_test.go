package exchange

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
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
	client := clustertest.Must(rpc.NewClient(key))
	c := &cluster{budget: memory.NewBudget(1 << 30), holders: map[task.ExecutorID]*holder{}, Peers: Peers{
		Client: client, Self: ids[0], Patience: time.Minute, Retries: 2, MaxInFlight: 48 << 20,
	}}
	t.Cleanup(client.Close)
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
	t.Cleanup(func() { c.Forget(testShuffle) })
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

// addOutput runs a map task that writes records of 100 bytes for reducer 1 of 4, and one each for 0 and 3.
// One with more than 300 spills.
func (c *cluster) addOutput(on task.ExecutorID, records int) {
	h := c.holders[on]
	work := shuffle.Workspace{Attempt: task.NewAttempt(task.ID(len(c.outputs) + 1)), Budget: c.budget, Limits: memory.Limits{Buffer: 64 << 10}, Dir: h.dir}
	w := work.NewWriter(len(c.outputs), 4)
	defer w.Close()
	w.Add(0, fmt.Sprint("first of ", work.ID), nil)
	w.Add(3, fmt.Sprint("last of ", work.ID), nil)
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

// input is reducer 1's.
func (c *cluster) input(ctx context.Context) frame.Stream {
	return c.Shuffle(ctx, shuffle.NewDirectory(testShuffle, c.outputs), shuffle.InputOf(1), shuffle.Position{})
}

// written returns what the holders' stores have for a reducer.
func (c *cluster) written(reducer int) (all []byte) {
	for i, output := range c.outputs {
		alone := make([]task.MapOutput, i+1)
		alone[i] = output
		frames := c.holders[output.Executor].shuffles.Frames(shuffle.NewDirectory(testShuffle, alone), shuffle.InputOf(reducer))
		all = append(all, clustertest.Must(joined(frames))...)
	}
	return all
}

func (c *cluster) mustFetch(t *testing.T) {
	t.Helper()
	want := c.written(1)
	if got, err := joined(c.input(t.Context())); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and %v, want the %d that were written", len(got), err, len(want))
	}
	if left, _ := filepath.Glob(c.holders[c.Self].dir + "/fetched-*"); len(left) > 0 || c.inFlight.Load() != 0 {
		t.Errorf("the fetch left %v and %d bytes of memory", left, c.inFlight.Load())
	}
}

func (c *cluster) addRandomOutputs(ids ...task.ExecutorID) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		c.addOutput(ids[random.IntN(len(ids))], []int{0, 1, 9, 50, 400}[random.IntN(5)])
	}
}

func TestFramesArriveInMapOrderWhateverThePagesAndMemory(t *testing.T) {
	c := newCluster(t, "self", "a", "b")
	c.addRandomOutputs("self", "a", "b")
	for _, c.PageSize = range []int64{1, 30_000, 0} {
		for _, c.MaxInFlight = range []int64{1, 20_000, 1 << 30} {
			c.mustFetch(t)
		}
	}
	if n := c.holders["self"].requests.Load(); n != 0 {
		t.Errorf("the executor asked itself %d times", n)
	}
}

func TestFramesAreCompressedOnlyForAnotherMachine(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addOutput("a", 200)
	c.Codec = frame.S2
	c.mustFetch(t)
	plain := c.holders["a"].sent.Swap(0)
	c.CompressNearby = true
	c.mustFetch(t)
	if compressed := c.holders["a"].sent.Load(); plain < 18_000 || compressed > plain/4 {
		t.Errorf("%d bytes came over loopback, and %d compressed", plain, compressed)
	}
	if c.CompressNearby = false; c.codecFor("192.0.2.1:7077") != frame.S2 {
		t.Error("another machine is not asked to compress")
	}
}

func TestNeighbouringReducersShareARequest(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addRandomOutputs("self", "a")
	want := [][]byte{c.written(0), c.written(1), c.written(2), c.written(3)}
	d := shuffle.NewDirectory(testShuffle, c.outputs)
	for _, wantRequests := range []int64{2, 1} { // the holder asks once for the list of attempts
		for reducer := range want {
			ctx, endTask := context.WithCancel(t.Context())
			got, err := joined(c.Shuffle(ctx, d, shuffle.InputOf(reducer), shuffle.StartOf(len(want), 0)))
			if endTask(); err != nil || !bytes.Equal(got, want[reducer]) {
				t.Fatalf("reducer %d got %d bytes of %d, and %v", reducer, len(got), len(want[reducer]), err)
			}
		}
		if n := c.holders["a"].requests.Swap(0); n != wantRequests || len(c.parked) > 0 {
			t.Errorf("four reducers took %d requests, want %d, and left %d fetches", n, wantRequests, len(c.parked))
		}
	}
}

func TestARangeOfMapsAsksOnlyTheirHolders(t *testing.T) {
	c := newCluster(t, "self", "a", "b")
	for _, on := range []task.ExecutorID{"a", "b", "b", "self", "a"} {
		c.addOutput(on, 400)
	}
	r := shuffle.Range{From: shuffle.StartOf(1, 2), To: shuffle.StartOf(1, 3)}
	got, err := joined(c.Shuffle(t.Context(), shuffle.NewDirectory(testShuffle, c.outputs), r, r.To))
	if all := c.written(1); err != nil || !bytes.Equal(got, all[2*len(all)/5:3*len(all)/5]) || c.holders["a"].requests.Load() != 0 {
		t.Errorf("got %d of %d bytes and %v, with %d needless requests", len(got), len(all), err, c.holders["a"].requests.Load())
	}
}

func TestCopiedOutputsOutliveTheirHolder(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addRandomOutputs("a")
	want := slices.Concat(c.written(0), c.written(1), c.written(3))
	broken := maps.Collect(slices.All(c.outputs))
	broken[40] = task.MapOutput{Executor: "a", Attempt: 99, Bytes: 1}
	err := c.Copy(t.Context(), testShuffle, broken)
	if left, _ := os.ReadDir(c.holders["self"].dir); err == nil || len(left) > 0 {
		t.Errorf("a copy of an output that is missing gave %v, and left %v", err, left)
	}
	clustertest.Must(0, c.Copy(t.Context(), testShuffle, maps.Collect(slices.All(c.outputs))))
	c.holders["a"].shuffles.Remove(testShuffle)
	for i := range c.outputs {
		c.outputs[i].Executor = "self"
	}
	if got := slices.Concat(c.written(0), c.written(1), c.written(3)); !bytes.Equal(got, want) {
		t.Errorf("the copy has %d bytes of %d", len(got), len(want))
	}
}

func TestASlowReaderHoldsTheFetchBack(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addOutput("a", 10_000)
	c.PageSize = 32 << 10
	var read int64
	for f, err := range c.input(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		read += int64(len(f))
		time.Sleep(time.Millisecond / 4)
		if ahead := c.holders["a"].sent.Load() - read; ahead > 2*c.PageSize+2*maxChunk {
			t.Fatalf("%d bytes are in flight, with pages of %d", ahead, c.PageSize)
		}
	}
}

func TestAPeerThatLagsDoesNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "self", "slow", "quick")
	c.addOutput("slow", 10)
	c.addOutput("quick", 5000)
	c.PageSize, c.MaxInFlight = 16<<10, 64<<10
	c.holders["slow"].intercept = func(_ int64, _ http.ResponseWriter, r *http.Request) bool {
		for c.holders["quick"].sent.Load() < c.outputs[1].Bytes*9/10 && r.Context().Err() == nil && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		return false
	}
	c.mustFetch(t)
}

func TestAShortageAtTheHolderIsNotBlamedOnItsOutput(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addOutput("a", 10)
	shortFor := func(requests int64) {
		c.holders["a"].requests.Store(0)
		c.holders["a"].intercept = func(n int64, w http.ResponseWriter, _ *http.Request) bool {
			if n <= requests {
				pageRequest{Limit: 1}.answer(w, failedCursor{shuffle.StartOf(1, 0), &os.PathError{Op: "open", Err: syscall.EMFILE}})
			}
			return n <= requests
		}
	}
	shortFor(2)
	c.mustFetch(t)
	shortFor(100)
	_, err := joined(c.input(t.Context()))
	if _, blamed := errors.AsType[*task.FetchError](err); blamed || !strings.Contains(fmt.Sprint(err), "too many open files") {
		t.Errorf("got %v, which is blamed on the output: %v", err, blamed)
	}
}

func TestABrokenConnectionIsResumed(t *testing.T) {
	c := newCluster(t, "self", "a")
	c.addOutput("a", 1000)
	c.PageSize = 20_000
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
			content[len(content)/2] ^= 1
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
		_, err := joined(c.input(t.Context()))
		if failure, ok := errors.AsType[*task.FetchError](err); !ok || failure.Map != 1 || failure.Output != c.outputs[1] || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q of the second output", err, want)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	c := newCluster(t, "self")
	for _, body := range [][]byte{nil, []byte("junk"), make([]byte, 100)} {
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
		for _, err := range c.input(b.Context()) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
