package hibana_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/hibana-go/hibana/bench/hibana"
	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/bench/plain"
	"github.com/hibana-go/hibana/rdd"
)

func TestAnswersMatchPlainGo(t *testing.T) {
	const scale = 0.0005
	known := map[string]string{"tasks": "10", "start": "55", "manykeys": "25000"}
	sc, err := rdd.New(t.Context(), rdd.Config{Master: "local[2]"})
	if err != nil {
		t.Fatal(err)
	}
	defer sc.Close()

	for _, j := range slices.Concat(job.Six, job.Shapes, []job.Job{job.Tasks, job.Start, job.ManyKeys}) {
		t.Run(j.Name, func(t *testing.T) {
			args, err := j.Prepare(t.TempDir(), scale)
			if err != nil {
				t.Fatal(err)
			}
			want, ok := known[j.Name]
			if !ok {
				want = answer(t, args, plain.Programs[j.Program])
			}
			got := answer(t, args, func(args job.Args) (string, error) { return hibana.Programs[j.Program](t.Context(), sc, args) })
			if got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func answer(t *testing.T, args job.Args, program func(job.Args) (string, error)) string {
	t.Helper()
	args.Output = filepath.Join(t.TempDir(), "out")
	answer, err := program(args)
	if err == nil && answer == "" {
		answer, err = job.SavedAnswer(args.Output)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answer
}
