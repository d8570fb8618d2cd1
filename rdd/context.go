package rdd

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/engine/action"
	"github.com/hibana-go/hibana/internal/engine/application"
)

// Config says where and how an application runs. Zero fields come from the environment
// (HIBANA_MASTER, and what `hibana submit` passes), then from the defaults.
type Config struct {
	Name string
	// Master is local, local[N], local[*], local[N,F], local-cluster[W,C,MiB], hibana://HOST:PORT,
	// spark://HOST:PORT, yarn, k8s or k8s://URL.
	Master string
	// Settings are as for --conf, such as "spark.executor.memory": "256m". An unknown name is an error.
	Settings map[string]string
	// Logger receives warnings, and a line about each save. The default is [slog.Default].
	Logger *slog.Logger
}

// Context is a running application, and the start of every RDD. It is safe for concurrent use.
type Context owner

// owner is a Context without the methods that return an RDD. Wherever Go meets a type with those, it
// compiles all the methods of their results, so the code behind an RDD mentions only this one.
type owner struct{ app *application.Application }

func (c *Context) owner() *owner { return (*owner)(c) }

// New starts an application. ctx bounds only the start. The caller closes the Context.
func New(ctx context.Context, cfg Config) (*Context, error) {
	settings, err := cfg.settings()
	if err != nil {
		return nil, err
	}
	app, err := application.Start(ctx, settings, cmp.Or(cfg.Logger, slog.Default()))
	if err != nil {
		return nil, err
	}
	return &Context{app}, nil
}

func (cfg Config) settings() (conf.Values, error) {
	environment, err := conf.FromEnv()
	if err != nil {
		return conf.Values{}, err
	}
	fields := map[string]string{}
	if cfg.Name != "" {
		fields[conf.AppName.Name] = cfg.Name
	}
	if cfg.Master != "" {
		fields[conf.Master.Name] = cfg.Master
	}
	return conf.Parse(environment, cfg.Settings, fields)
}

// Close fails the running actions, stops the executors, and removes scratch files and checkpoints.
// Later calls do nothing.
func (c *Context) Close() error { return c.app.Close(nil) }

// DefaultParallelism returns the number of partitions that Parallelize and Range make by default:
// spark.default.parallelism, or else the cores that the application asks for.
func (c *Context) DefaultParallelism() int { return c.app.Parallelism() }

// Setting returns a setting as it was given, or its default. It reports false if there is neither.
func (c *Context) Setting(name string) (string, bool) { return c.app.Settings.Lookup(name) }

// UIURL returns the web UI's address with its token, or "" unless spark.ui.enabled is set.
func (c *Context) UIURL() string { return c.app.UIURL() }

// AddFile takes a copy of a file, which tasks get from [Task.File] under the last element of its path.
// A path without a scheme is on the driver's machine, even on YARN.
// It is an error to add a different file under a name that is taken.
func (c *Context) AddFile(ctx context.Context, path string) error {
	return c.app.AddFile(ctx, path, "", false)
}

// JobOptions label jobs and place them in a pool.
type JobOptions struct {
	// Description is shown in the web UI. Pool matters when spark.scheduler.mode is FAIR.
	Description, Pool string
	// Weight is the pool's share of the cores, 1 by default, and MinShare the cores that it gets before others.
	Weight, MinShare int
}

// WithJob returns a context whose actions run with the options o.
func WithJob(ctx context.Context, o JobOptions) context.Context {
	return action.WithOptions(ctx, action.Options(o))
}
