package scheduler

import (
	"cmp"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
)

// Config is the scheduler's policy. Package conf explains each setting.
type Config struct {
	TaskCPUs            int
	MaxTaskFailures     int
	MaxStageAttempts    int
	MaxIdleShuffleBytes int64
	ForceChoices        bool
	Fair                bool
	ProcessWait         time.Duration
	NodeWait            time.Duration
	Speculation         SpeculationConfig
	Exclusion           ExclusionConfig

	// WholePartitions has no setting. It keeps a join's hot partitions from being shared between tasks.
	WholePartitions bool
}

// SpeculationConfig says when a task is slow enough to be worth a second attempt.
type SpeculationConfig struct {
	Enabled              bool
	Interval, MinRuntime time.Duration
	Quantile, Multiplier float64
}

// ExclusionConfig says how many failures keep tasks away from an executor or a host.
type ExclusionConfig struct {
	Enabled, OnFetchFailure       bool
	Task, Stage, Application      Limits
	Timeout, UnschedulableTimeout time.Duration
}

// Limits are the counts at which an executor and a host are excluded.
type Limits struct{ Executor, Host int }

// NewConfig reads the settings. MaxTaskFailures has a cluster's default; local mode sets its own.
func NewConfig(v conf.Values) Config {
	wait := func(level conf.Setting[time.Duration]) time.Duration {
		if level.IsSet(v) {
			return level.Get(v)
		}
		return conf.LocalityWait.Get(v)
	}
	return Config{
		TaskCPUs:            conf.TaskCPUs.Get(v),
		MaxTaskFailures:     cmp.Or(conf.TaskMaxFailures.Get(v), 4),
		MaxStageAttempts:    conf.StageMaxAttempts.Get(v),
		MaxIdleShuffleBytes: conf.IdleShuffleLimit.Get(v),
		ForceChoices:        conf.ForceChoices.Get(v),
		Fair:                conf.SchedulerMode.Get(v) == "FAIR",
		ProcessWait:         wait(conf.LocalityWaitProcess),
		NodeWait:            wait(conf.LocalityWaitNode),
		Speculation: SpeculationConfig{
			Enabled:    conf.Speculation.Get(v),
			Interval:   max(conf.SpeculationInterval.Get(v), time.Millisecond),
			MinRuntime: conf.SpeculationMinRuntime.Get(v),
			Quantile:   conf.SpeculationQuantile.Get(v),
			Multiplier: conf.SpeculationMultiplier.Get(v),
		},
		Exclusion: ExclusionConfig{
			Enabled:              conf.Exclusion.Get(v),
			OnFetchFailure:       conf.ExcludeOnFetchFailure.Get(v),
			Task:                 Limits{conf.ExcludeTaskPerExecutor.Get(v), conf.ExcludeTaskPerHost.Get(v)},
			Stage:                Limits{conf.ExcludeStageTasks.Get(v), conf.ExcludeStageExecutors.Get(v)},
			Application:          Limits{conf.ExcludeAppTasks.Get(v), conf.ExcludeAppExecutors.Get(v)},
			Timeout:              conf.ExclusionTimeout.Get(v),
			UnschedulableTimeout: conf.UnschedulableTimeout.Get(v),
		},
	}
}
