//go:build chaos && linux

package chaos

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/rdd"
)

var (
	runs           = flag.Uint64("runs", 12, "how many seeds to run")
	firstSeed      = flag.Uint64("seed", 0, "the first seed")
	withPartitions = flag.Bool("partitions", true, "run every fourth seed on a standalone cluster in network namespaces, which needs root")
	lanes          = flag.Int("lanes", 3*min(runtime.NumCPU(), 4), "how many runs go on at once on local-cluster; two thirds as many run in namespaces")
)

func TestMain(m *testing.M) {
	rdd.ServeIfExecutor()
	if len(os.Args) < 4 || programs[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	cfg := rdd.Config{Settings: map[string]string{}}
	for _, setting := range os.Args[4:] {
		name, value, _ := strings.Cut(setting, "=")
		cfg.Settings[name] = value
	}
	err := rdd.Run(context.Background(), cfg, func(ctx context.Context, sc *rdd.Context) error {
		return programs[os.Args[1]](ctx, sc, os.Args[2], clustertest.Must(strconv.Atoi(os.Args[3])))
	})
	if err != nil {
		log.Fatal(err)
	}
}

// idleLimits are the default, and one that no shuffle fits in once no action needs it.
var idleLimits = []string{"4g", "1k"}

func baseSettings(master, idleLimit string) map[string]string {
	return map[string]string{
		"hibana.shuffle.maxIdleBytes":   idleLimit,
		"spark.master":                  master,
		"hibana.shuffle.spillThreshold": "32k", // so that most shuffle output is in files
		"spark.network.timeout":         timeout.String(),
		"spark.shuffle.io.retryWait":    "100ms",
		"spark.locality.wait":           "100ms",
		// All four faults of a run may strike one task or stage, each more than once.
		"spark.task.maxFailures":             "12",
		"spark.stage.maxConsecutiveAttempts": "12",
	}
}

// drawRun also varies what must not matter to the result.
func drawRun(t *testing.T, seed uint64, checkIns map[string]int, n *network) *run {
	random := rand.New(rand.NewPCG(seed, 0))
	idleLimit := pick(random, idleLimits...)
	r := &run{t: t, random: random, network: n, replicas: 1 + random.IntN(2), faults: drawFaults(random, checkIns[idleLimit], n != nil)}
	r.settings = baseSettings(fmt.Sprintf("local-cluster[%d,%d,512]", 2+random.IntN(2), 1+random.IntN(2)), idleLimit)
	if n != nil {
		r.settings["spark.master"] = masterURL
	}
	r.settings["spark.speculation"] = strconv.FormatBool(random.IntN(3) == 0)
	r.settings["spark.speculation.quantile"] = "0.5"
	r.settings["hibana.testing.forceChoices"] = strconv.FormatBool(seed%3 != 0)
	if random.IntN(5) == 0 {
		r.settings["spark.dynamicAllocation.enabled"] = "true"
		r.settings["spark.dynamicAllocation.schedulerBacklogTimeout"] = "100ms"
		r.settings["spark.dynamicAllocation.executorIdleTimeout"] = "200ms"
	}
	r.collectRarely = random.IntN(4) > 0 // the collector frees shuffles and caches, so some runs keep it busy
	t.Logf("%d replicas, rare collections %t, %v", r.replicas, r.collectRarely, r.settings)
	return r
}

// tally is what the runs have been through.
type tally struct {
	mu                        sync.Mutex
	runs, recovered, refusals int
	struck                    map[kind]int
	saves                     map[string]int // by what the kill left
}

// undisturbed returns what the program must print and save, and how often it checks in under each idle limit.
func undisturbed(t *testing.T) (want string, checkIns map[string]int) {
	checkIns = map[string]int{}
	for _, limit := range idleLimits {
		r := &run{t: t, settings: baseSettings("local[2]", limit), replicas: 1}
		got := r.execute()
		if want = cmp.Or(want, got); got != want || r.refusals() > 0 {
			t.Fatalf("with an idle limit of %s, %d actions were refused, and the program gave:\n%s\nwant:\n%s", limit, r.refusals(), got, want)
		}
		checkIns[limit] = r.checkIns
	}
	// The program watches the rows of the hot join, the events, their union with the keys twice, and the keys four times.
	if count := fmt.Sprint("records ", hotJoinRows+records+2*(records+keys)+4*keys, ","); !strings.Contains(want, count) {
		t.Fatalf("the undisturbed run does not have %q:\n%s", count, want)
	}
	return want, checkIns
}

// refusals counts the actions that failed, and were repeated, because records in map order had changed.
func (r *run) refusals() int { return strings.Count(r.logged.String(), refusalNote) }

func TestChaos(t *testing.T) {
	want, checkIns := undisturbed(t)
	all := tally{struck: map[kind]int{}, saves: map[string]int{}}
	t.Cleanup(func() {
		fmt.Printf("%d runs, of which %d ran tasks again; %d actions refused changed records; faults: %v; killed saves: %v\n",
			all.runs, all.recovered, all.refusals, all.struck, all.saves)
	})
	test := func(t *testing.T, seed uint64, n *network) {
		r := drawRun(t, seed, checkIns, n)
		if got := r.execute(); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
		if len(r.struck) == 0 {
			t.Errorf("no fault struck: %+v", r.faults)
		}
		all.add(r, r.checkIns > checkIns[r.settings[conf.IdleShuffleLimit.Name]])
	}

	partitioned, others := make(chan uint64, *runs), make(chan uint64, *runs)
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		if *withPartitions && seed%4 == 3 {
			partitioned <- seed
		} else {
			others <- seed
		}
	}
	close(partitioned)
	close(others)
	// A run mostly waits for timeouts, so several go on at once.
	var going sync.WaitGroup
	defer going.Wait()
	startLane := func(seeds <-chan uint64, n *network) {
		going.Go(func() {
			for seed := range seeds {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed, n) })
				if seed%4 == 2 {
					t.Run(fmt.Sprint("notices ", seed), func(t *testing.T) { all.add(giveNotices(t, seed, want, checkIns), false) })
				}
				if seed%4 == 1 {
					t.Run(fmt.Sprint("killed save ", seed), func(t *testing.T) { all.addSave(killSave(t, seed)) })
				}
			}
		})
	}
	if networks := min(len(partitioned), max(*lanes*2/3, 1)); networks > 0 {
		hibana := buildCommand(t)
		for number := range networks {
			startLane(partitioned, newNetwork(t, number, hibana))
		}
	}
	for range max(*lanes, 1) {
		startLane(others, nil)
	}
}

func (all *tally) addSave(outcome string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.saves[outcome]++
}

func (all *tally) add(r *run, recovered bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.refusals += r.refusals()
	if all.runs++; recovered {
		all.recovered++
	}
	for _, k := range r.struck {
		all.struck[k]++
	}
}
