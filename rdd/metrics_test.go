package rdd_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/event"
	"github.com/hibana-go/hibana/internal/event/eventlog"
	"github.com/hibana-go/hibana/internal/task"
	"github.com/hibana-go/hibana/rdd"
)

// openMetered is like open. Its function closes the Context, and returns how many records all the tasks read and shuffled.
func openMetered(t *testing.T, settings ...string) (*rdd.Context, func() task.Metrics) {
	dir := t.TempDir()
	sc := open(t, append(settings, "spark.eventLog.enabled=true", "spark.eventLog.dir="+dir)...)
	return sc, func() task.Metrics {
		if err := sc.Close(); err != nil {
			t.Fatal(err)
		}
		log := must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "*")))[0]))
		var total recordTotals
		if err := new(eventlog.Replay).Continue(bytes.NewReader(log), &total); err != nil {
			t.Fatal(err)
		}
		return task.Metrics(total)
	}
}

type recordTotals task.Metrics

func (r *recordTotals) Handle(_ time.Time, e event.Event) {
	if end, ok := e.(*event.TaskEnd); ok {
		r.Input.Records += end.Metrics.Input.Records
		r.ShuffleWrite.Records += end.Metrics.ShuffleWrite.Records
	}
}
