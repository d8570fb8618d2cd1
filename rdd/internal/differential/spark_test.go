//go:build spark

package differential

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/hibana-go/hibana/internal/testing/peer"
)

func init() { interpreters = append(interpreters, interpretAs[int64], interpretAs[compound]) }

func TestAgainstSpark(t *testing.T) {
	trials := generate(*firstSeed, max(300, *pipelines), true)
	checkCoverage(t, trials, 4)
	trials = append(trials, slicings()...)
	t.Run("Spark", func(t *testing.T) {
		for i, got := range runOnSpark(t, trials) {
			if err := trials[i].verify(got); err != nil {
				t.Errorf("seed %d: %v\n%v", trials[i].Seed, err, trials[i].pipeline)
			}
		}
	})
	t.Run("Hibana", func(t *testing.T) { runOnHibana(t, trials, "local[2]", nil) })
	t.Run("Hibana with every choice forced", func(t *testing.T) { runOnHibana(t, trials, "local[2]", forced(spillAt("4k"))) })
	t.Run("Hibana's own promises", TestAgainstModel) // here with every type of element
}

func runOnSpark(t *testing.T, trials []trial) []outcome {
	dir := t.TempDir()
	all := make([]pipeline, len(trials))
	for i, trial := range trials {
		all[i] = must(trial.in(dir))
	}
	input, output := filepath.Join(dir, "pipelines.json"), filepath.Join(dir, "outcomes.json")
	if err := os.WriteFile(input, must(json.Marshal(all)), 0o644); err != nil {
		t.Fatal(err)
	}
	program, err := peer.CompileScala(t.Context(), filepath.Join("testdata", "Pipelines.scala"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = program.Run(t.Context(), peer.SparkRun{
		Main: "Pipelines",
		Args: []string{input, output},
		Dir:  t.TempDir(),
		Settings: map[string]string{ // these only save time on tiny partitions
			"spark.shuffle.compress":                  "false",
			"spark.shuffle.sort.bypassMergeThreshold": "0",
			"spark.broadcast.compress":                "false",
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	var outcomes []outcome
	if err := json.Unmarshal(must(os.ReadFile(output)), &outcomes); err != nil || len(outcomes) != len(trials) {
		t.Fatalf("Spark gave %d outcomes for %d pipelines: %v", len(outcomes), len(trials), err)
	}
	return outcomes
}
