package rest

import (
	"maps"
	"slices"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/ui/status"
)

type applicationInfo struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	Attempts [1]attemptInfo `json:"attempts"`
}

type attemptInfo struct {
	StartTime        string `json:"startTime"`
	EndTime          string `json:"endTime"`
	LastUpdated      string `json:"lastUpdated"`
	Duration         int64  `json:"duration"`
	SparkUser        string `json:"sparkUser"`
	Completed        bool   `json:"completed"`
	AppSparkVersion  string `json:"appSparkVersion"`
	StartTimeEpoch   int64  `json:"startTimeEpoch"`
	EndTimeEpoch     int64  `json:"endTimeEpoch"`
	LastUpdatedEpoch int64  `json:"lastUpdatedEpoch"`
}

func describeApplication(app status.Application) applicationInfo {
	end := time.UnixMilli(-1) // Spark's mark for no end
	if app.Ended() {
		end = app.End
	}
	return applicationInfo{app.ID, app.Name, [1]attemptInfo{{
		StartTime: date(app.Start), EndTime: date(end), LastUpdated: date(app.Updated),
		StartTimeEpoch: app.Start.UnixMilli(), EndTimeEpoch: end.UnixMilli(), LastUpdatedEpoch: app.Updated.UnixMilli(),
		Duration: app.Duration.Milliseconds(), SparkUser: app.User, Completed: app.Ended(), AppSparkVersion: sparkVersion,
	}}}
}

func (a api) applications(r *request) (any, error) {
	apps, err := a.List(r.Request)
	if err != nil {
		return nil, err
	}
	never := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	within := func(least, most string) func(time.Time) bool {
		from, to := r.queryDate(least, time.Time{}), r.queryDate(most, never)
		return func(t time.Time) bool {
			t = t.Truncate(time.Millisecond)
			return !t.Before(from) && !t.After(to)
		}
	}
	started, ended := within("minDate", "maxDate"), within("minEndDate", "maxEndDate")
	wanted := r.filter("status", "COMPLETED", "RUNNING")
	apps = slices.DeleteFunc(apps, func(app status.Application) bool {
		state, end := "RUNNING", never
		if app.Ended() {
			state, end = "COMPLETED", app.End
		}
		return !wanted(state) || !started(app.Start) || !ended(end)
	})
	return list(apps[:min(r.queryNumber("limit", len(apps)), len(apps))], describeApplication, nil), nil
}

func application(r *request) (any, error) {
	app := r.store.Application()
	app.ID = r.PathValue("app") // a second attempt's log goes by its own name
	return describeApplication(app), nil
}

type environmentInfo struct {
	Runtime           map[string]string `json:"runtime"`
	SparkProperties   [][2]string       `json:"sparkProperties"`
	HadoopProperties  [0][2]string      `json:"hadoopProperties"`
	SystemProperties  [][2]string       `json:"systemProperties"`
	MetricsProperties [0][2]string      `json:"metricsProperties"`
	ClasspathEntries  [0][2]string      `json:"classpathEntries"`
}

func environment(r *request) (any, error) {
	app := r.store.Application()
	properties := map[string]string{}
	maps.Copy(properties, app.Settings)
	properties["spark.app.id"], properties[conf.AppName.Name], properties[conf.Master.Name] = app.ID, app.Name, app.Master
	runtime := map[string]string{}
	maps.Copy(runtime, app.Runtime)
	return environmentInfo{Runtime: runtime, SparkProperties: pairs(properties), SystemProperties: pairs(runtime)}, nil
}

func pairs(m map[string]string) [][2]string {
	return list(slices.Sorted(maps.Keys(m)), func(name string) [2]string { return [2]string{name, m[name]} }, nil)
}
