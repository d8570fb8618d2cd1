// Package rddtest runs a job in a test as a cluster would, without starting one.
//
//	func TestCountWords(t *testing.T) {
//		sc := rddtest.New(t)
//		counts, err := countWords(sc.Parallelize([]string{"to be or", "not to be"})).CollectAsMap(t.Context())
//		…
//	}
package rddtest

import (
	"errors"
	"log/slog"
	"sync"
	"testing"

	"github.com/hibana-go/hibana/internal/data/closure"
	"github.com/hibana-go/hibana/internal/engine/driver/audit"
	"github.com/hibana-go/hibana/internal/engine/driver/local"
	"github.com/hibana-go/hibana/rdd"
)

// New returns a Context with two local cores, which logs to the test and is closed when the test ends.
//
// Each task runs a copy of its functions, made as for an executor. So an action returns the error that a cluster
// would give for a captured connection, logger or RDD, and the test's own variables never change.
//
// The test fails, and the action goes on, when
//
//   - a task changes a variable that its function captured, other than through a [sync.Once];
//   - a task or the driver changes the value of a broadcast;
//   - a task changes a record that it was given or has emitted;
//   - a partition has other records, or another order, when it is computed again.
//
// For the last, each task calls the functions of transformations twice. Those of actions, such as Foreach, run once,
// and accumulators count once. Package-level variables are shared with the tasks; "hibana vet" checks those.
//
// Functions can be copied only on linux/amd64 and linux/arm64. Elsewhere, only records are checked.
func New(t testing.TB, opts ...Option) *rdd.Context {
	t.Helper()
	o := options{settings: map[string]string{}}
	for _, opt := range opts {
		opt(&o)
	}
	if errors.Is(closure.Check(), closure.ErrUnsupported) {
		t.Log("rddtest: closures cannot be copied on this platform, so what they capture is not checked")
	}
	r := &reporter{t: t, seen: map[string]bool{}}
	ctx := local.WithCopier(t.Context(), &audit.Auditor{Report: r.fail, ComputeOnce: o.computeOnce})
	sc, err := rdd.New(ctx, rdd.Config{Name: t.Name(), Master: "local[2]", Settings: o.settings, Logger: slog.New(slog.NewTextHandler(r, nil))})
	if err != nil {
		t.Fatal("rddtest:", err)
	}
	t.Cleanup(func() {
		if err := sc.Close(); err != nil {
			t.Error("rddtest:", err)
		}
		r.close()
	})
	return sc
}

// An Option changes what [New] does.
type Option func(*options)

type options struct {
	settings    map[string]string
	computeOnce bool
}

// Setting gives the Context a setting, as [rdd.Config] does. The master cannot be changed.
func Setting(name, value string) Option { return func(o *options) { o.settings[name] = value } }

// ComputeOnce leaves out the second computing of each partition. It is for a job that means to read the clock or draw
// random numbers, or a test that counts the calls of a service.
func ComputeOnce() Option { return func(o *options) { o.computeOnce = true } }

// reporter speaks to a test for its tasks, of which a cancelled one may outlive it.
type reporter struct {
	mu   sync.Mutex
	t    testing.TB // nil once the test has ended
	seen map[string]bool
}

// fail reports each problem once, however many tasks have it.
func (r *reporter) fail(problem string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.t != nil && !r.seen[problem] {
		r.seen[problem] = true
		r.t.Errorf("%s", problem)
	}
}

// Write takes the Context's log.
func (r *reporter) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.t == nil {
		return len(p), nil
	}
	return r.t.Output().Write(p)
}

func (r *reporter) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.t = nil
}
