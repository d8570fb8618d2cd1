package differential

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/rdd"
)

func TestMain(m *testing.M) {
	rdd.ServeIfExecutor()
	os.Exit(m.Run())
}

func spillAt(threshold string) map[string]string {
	return map[string]string{"hibana.shuffle.spillThreshold": threshold}
}

// forced adds the setting that makes on small data the choices that are meant for large or skewed data.
func forced(settings map[string]string) map[string]string {
	settings["hibana.testing.forceChoices"] = "true"
	return settings
}

func TestAgainstModel(t *testing.T) {
	trials := generate(*firstSeed, *pipelines, false)
	if *pipelines >= 2*len(transformations) {
		checkCoverage(t, trials, 1)
	}
	t.Run("in memory", func(t *testing.T) { runOnHibana(t, slices.Concat(trials, slicings()), "local[2]", nil) })
	t.Run("spilling often", func(t *testing.T) { runOnHibana(t, trials, "local[3]", spillAt("200")) })

	// Orders that the API leaves open must still not depend on timing, or on where tasks ran.
	t.Run("repeatable", func(t *testing.T) {
		first := runOnHibana(t, trials, "local[1]", spillAt("4k"))
		for _, master := range []string{"local[8]", "local-cluster[2,2,512]"} {
			for i, got := range runOnHibana(t, trials, master, spillAt("4k")) {
				if !t.Failed() && !reflect.DeepEqual(got, first[i]) {
					t.Errorf("seed %d: the results on %s differ from those on local[1]\n%v", trials[i].Seed, master, trials[i].pipeline)
				}
			}
		}
	})
	t.Run("with every choice forced", func(t *testing.T) {
		first := runOnHibana(t, trials, "local[2]", forced(spillAt("4k")))
		for i, got := range runOnHibana(t, trials, "local-cluster[2,1,512]", forced(spillAt("4k"))) {
			if !t.Failed() && !reflect.DeepEqual(got, first[i]) {
				t.Errorf("seed %d: the results on a cluster differ from those on local[2]\n%v", trials[i].Seed, trials[i].pipeline)
			}
		}
	})
}

func TestModelRejectsWrongOutcomes(t *testing.T) {
	trials := generate(0, 20, false)
	// Every trial ends by showing the partitions of its last step.
	last := func(o *outcome) *[][]row { return &o.Results[len(o.Results)-1] }
	faults := map[string]func(*outcome){
		"an extra row":       func(o *outcome) { (*last(o))[0] = append((*last(o))[0], row{}) },
		"an extra partition": func(o *outcome) { *last(o) = append(*last(o), nil) },
		"a wrong count":      func(o *outcome) { o.Shapes[0].Partitions++ },
		"an extra shuffle":   func(o *outcome) { o.Shapes[0].Shuffled = []bool{true} },
	}
	for name, inject := range faults {
		for i, got := range runOnHibana(t, trials, "local[2]", nil) {
			if inject(&got); trials[i].verify(got) == nil {
				t.Errorf("seed %d passes with %s", trials[i].Seed, name)
			}
		}
	}
}

// runOnHibana checks the trials against the model, several at once on one Context.
func runOnHibana(t *testing.T, trials []trial, master string, settings map[string]string) []outcome {
	t.Helper()
	sc, err := rdd.New(t.Context(), rdd.Config{Master: master, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { succeed(sc.Close()) }()
	succeed(sc.SetCheckpointDir(t.TempDir()))

	dir, outcomes := t.TempDir(), make([]outcome, len(trials))
	var group errgroup.Group
	group.SetLimit(4)
	for i, trial := range trials {
		group.Go(func() error {
			p, err := trial.in(dir)
			outcomes[i] = interpret(t.Context(), sc, p)
			return err
		})
	}
	succeed(group.Wait())

	const shown = 5
	failures := 0
	for i, trial := range trials {
		if err := trial.verify(outcomes[i]); err != nil {
			if failures++; failures <= shown {
				trial, err = shrink(t, sc, trial, err)
				t.Errorf("on %s (rerun with -seed %d -pipelines 1): %v\n%v", master, trial.Seed, err, trial.pipeline)
			}
		}
	}
	if failures > shown {
		t.Errorf("%d more pipelines failed", failures-shown)
	}
	return outcomes
}

// shrink returns the shortest start of a failed trial whose last step is wrong, if there is one.
func shrink(t *testing.T, sc *rdd.Context, failed trial, failure error) (trial, error) {
	for last := range failed.Steps {
		short := trial{pipeline: pipeline{Seed: failed.Seed, Steps: failed.Steps[:last+1]}, tables: failed.tables[:last+1]}
		short.show(last)
		short.Steps = slices.Clone(short.Steps)
		for i := range short.Steps {
			short.Steps[i].Name += fmt.Sprint("-", last) // a Context takes a file's name only once
		}
		if err := short.verify(interpret(t.Context(), sc, must(short.in(t.TempDir())))); err != nil {
			return short, err
		}
	}
	return failed, failure
}
