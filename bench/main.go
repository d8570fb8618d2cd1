// Bench times Hibana beside Spark, Sail, DuckDB and plain Go, checks that all give the same answers, and
// prints Markdown tables. It fails if a run fails or an answer differs, but not for a missed floor.
//
// To profile one job:
//
//	go run ./bench -suites main -jobs wordcount -peers none -cpuprofile /tmp/profiles
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/testing/peer"
)

// A suite measures one thing and prints a section about it.
type suite struct {
	name string
	run  func(*bench)
}

var suites = []suite{
	{"main", mainSuite},
	{"shapes", shapesSuite},
	{"shuffle", shuffleSuite},
	{"tables", tablesSuite},
	{"joins", joinsSuite},
	{"logs", logsSuite},
	{"goaccess", goAccessSuite},
	{"memory", memorySuite},
	{"peaks", peaksSuite},
	{"growth", growthSuite},
	{"cores", coresSuite},
	{"events", eventsSuite},
	{"rebuild", rebuildSuite},
	{"scheduler", schedulerSuite},
	{"simulation", simulationSuite},
	{"driver", driverSuite},
	{"cluster", clusterSuite},
	{"spark-cluster", sparkClusterSuite},
}

var mainJobs = slices.Concat(job.Six, []job.Job{job.Tasks, job.Start})

// options are the command's flags.
type options struct {
	suites, jobs, peers []string
	scale               float64
	runs                int
	profiles            string
	settings            map[string]string
}

func main() {
	log.SetFlags(0)
	if err := run(parseFlags()); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() options {
	o := options{peers: []string{spark.name, sail.name, duckDB.name, plainGo.name}, settings: map[string]string{}}
	for _, s := range suites {
		o.suites = append(o.suites, s.name)
	}
	for _, j := range slices.Concat(mainJobs, job.Shapes, job.Tables, job.Joins, []job.Job{job.ManyKeys, job.LargeRows, job.OneLineFiles, job.Wide, job.LogSort, job.HotJoin}) {
		o.jobs = append(o.jobs, j.Name)
	}
	subsetFlag(&o.suites, "suites")
	subsetFlag(&o.jobs, "jobs")
	subsetFlag(&o.peers, "peers")
	flag.Float64Var(&o.scale, "scale", 1, "multiply the inputs' sizes by this `factor`; the floors are meant for 1")
	flag.IntVar(&o.runs, "runs", 2, "run each job `n` times on each engine, and count the best")
	flag.StringVar(&o.profiles, "cpuprofile", "", "write a CPU profile of each Hibana job to this `folder`")
	flag.Func("conf", "give Hibana a `setting=value`; may be repeated", func(s string) error {
		name, value, found := strings.Cut(s, "=")
		if !found {
			return errors.New("want setting=value")
		}
		o.settings[name] = value
		return nil
	})
	flag.Parse()
	if flag.NArg() > 0 || !(o.scale > 0) || o.runs < 1 {
		log.Print("bench: want only flags, with -scale and -runs above 0")
		flag.Usage()
		os.Exit(2)
	}
	return o
}

// subsetFlag declares a flag that narrows chosen, which starts with every choice.
func subsetFlag(chosen *[]string, name string) {
	all := *chosen
	flag.Func(name, fmt.Sprintf("a comma-separated `list` of the %s to run, or none (default %s)", name, strings.Join(all, ",")),
		func(list string) error {
			*chosen = strings.Split(strings.ToLower(list), ",")
			for _, choice := range *chosen {
				if choice != "none" && !slices.Contains(all, choice) {
					return fmt.Errorf("%q is not one of %s", choice, strings.Join(all, ", "))
				}
			}
			return nil
		})
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx, options: o, answers: map[workload]answer{}, measured: map[trial]measurement{}}
	var err error
	if b.root, err = peer.ModuleRoot(ctx); err != nil {
		return err
	}
	if b.inputs, err = peer.CacheDir("bench-inputs"); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if b.runner, err = b.build("./bench/runner"); err != nil {
		return err
	}

	fmt.Println(b.describeMachine())
	for _, s := range suites {
		if slices.Contains(o.suites, s.name) && ctx.Err() == nil {
			started := time.Now()
			s.run(b)
			log.Printf("suite %s took %.0f s", s.name, time.Since(started).Seconds())
		}
	}
	fmt.Printf("\nFloors met: %d of %d.\n", b.floorsMet, b.floors)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return errors.Join(b.failures...)
}
